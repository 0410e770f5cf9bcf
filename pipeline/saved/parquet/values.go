package parquet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// A decoder gives the values of a chunk. At some kinds of damage it panics, as the library does.
type decoder struct {
	chunk
	typ        parquet.Type
	dictionary parquet.Dictionary

	count, given int                 // of the page's values
	levels       []byte              // in an optional column, 1 for each that is not null
	present      parquet.ValueReader // of those

	values  [rows.PerPage]parquet.Value
	offsets []uint32
	indexes []int32
}

func newDecoder(file *io.SectionReader, column *parquet.Column, meta *format.ColumnMetaData) *decoder {
	start := cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset)
	size := min(meta.TotalCompressedSize, file.Size()-max(start, 0))
	in := bufio.NewReaderSize(io.NewSectionReader(file, start, size), int(min(size, readSize+maxHeader)))
	return &decoder{chunk: chunk{in: in, left: size, codec: meta.Codec, optional: column.Optional()}, typ: column.Type()}
}

// read returns up to n values, which last until the next call.
func (d *decoder) read(n int) ([]parquet.Value, error) {
	for d.given == d.count {
		if err := d.nextPage(); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	values := d.values[:min(n, d.count-d.given)]
	present := d.presentIn(len(values))
	if present > 0 {
		if got, _ := d.present.ReadValues(values[:present]); got < present { // its only error is the end
			return nil, io.ErrUnexpectedEOF
		}
	}
	for i := len(values) - 1; i >= present; i-- { // makes room for the nulls
		if d.levels[d.given+i] == 1 {
			present--
			values[i] = values[present]
		} else {
			values[i] = parquet.Value{}
		}
	}
	d.given += len(values)
	return values, nil
}

// presentIn returns how many of the next n values are not null.
func (d *decoder) presentIn(n int) int {
	if !d.optional {
		return n
	}
	return bytes.Count(slices.Clip(d.levels)[d.given:][:n], []byte{1})
}

func (d *decoder) nextPage() error {
	p, err := d.next()
	if err == nil {
		err = p.checkClaims(d.typ.Kind())
	}
	if err != nil {
		return err
	} else if p.dictionary {
		return d.readDictionary(&p)
	}
	if d.count, d.given = p.count, 0; d.optional {
		var levels encoding.Encoding = &rle.Encoding{BitWidth: 1}
		if p.levelEncoding != format.RLE {
			levels = &bitpacked.Encoding{BitWidth: 1}
		}
		if d.levels, err = levels.DecodeLevels(d.levels, p.levels); err != nil {
			return err
		}
	}
	switch present := d.presentIn(p.count); {
	case present == 0:
	case p.indexed() && d.dictionary == nil:
		return errors.New("it is damaged: a page has no dictionary")
	case p.indexed():
		d.indexes, err = parquet.RLEDictionary.DecodeInt32(d.indexes, p.data)
		d.present = d.dictionary.Type().NewPage(0, present, encoding.Int32Values(d.indexes)).Values()
	default:
		var values encoding.Values
		if values, d.offsets, err = d.decode(&p, d.offsets); err == nil {
			d.present = d.typ.NewPage(0, present, values).Values()
		}
	}
	return err
}

func (d *decoder) readDictionary(p *page) error {
	if p.data = bytes.Clone(p.data); p.encoding == oldDictionary {
		p.encoding = format.Plain
	}
	values, _, err := d.decode(p, nil)
	if err == nil {
		d.dictionary = d.typ.NewDictionary(0, p.count, values)
	}
	return err
}

// decode returns values with no room past their end, where a page that counts too many would find old ones.
// It reuses a buffer of offsets, and if it can the page's own data.
func (d *decoder) decode(p *page, offsets []uint32) (encoding.Values, []uint32, error) {
	var data []byte
	how := parquet.LookupEncoding(p.encoding)
	if how.CanDecodeInPlace() {
		data = p.data
	}
	values, err := d.typ.Decode(d.typ.NewValues(data, offsets), p.data, how)
	data, offsets = values.Data()
	return d.typ.NewValues(slices.Clip(data), slices.Clip(offsets)), offsets, err
}
