package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// checkClaims refuses a page whose encodings would have the library allocate more than the page may take.
func (p *page) checkClaims(kind parquet.Kind) error {
	var values uint64
	if p.levelEncoding == format.RLE {
		values = runs(p.levels, 1)
	}
	w := walker{rest: p.data}
	switch {
	case len(p.data) == 0:
	case p.indexed():
		values = max(values, runs(p.data[1:], uint64(p.data[0])))
	case p.encoding == format.RLE && kind != parquet.Boolean:
		return errors.New("it is damaged: only booleans can be in runs")
	case p.encoding == format.RLE:
		data, _ := cutSized(p.data)
		values = max(values, runs(data, 1))
	case p.encoding == format.DeltaBinaryPacked, p.encoding == format.DeltaLengthByteArray:
		values = max(values, w.deltas())
	case p.encoding == format.DeltaByteArray:
		prefixes, suffixes := w.deltas(), w.deltas()
		if err := p.allow(4 * max(values, prefixes, suffixes)); err != nil {
			return err
		}
		lengths, _ := parquet.DeltaBinaryPacked.DecodeInt32(nil, p.data) // a fault shows in decoding
		var shared uint64
		for _, n := range lengths {
			shared += uint64(uint32(n))
		}
		return p.allow(shared)
	}
	return p.allow(4 * values)
}

const oldDictionary = format.PlainDictionary //nolint:staticcheck // writers still use it

// indexed reports whether the values are places in a dictionary.
func (p *page) indexed() bool {
	return !p.dictionary && (p.encoding == format.RLEDictionary || p.encoding == oldDictionary)
}

// runs counts the values, of so many bits each, that are repeated or packed by eights.
func runs(data []byte, width uint64) (values uint64) {
	for w := (walker{rest: data}); ; {
		head, ok := w.number()
		switch count := min(head>>1, maxPage); {
		case !ok:
			return values
		case head&1 == 1:
			values += 8 * count
			w.take(count * width)
		case count > 0:
			values += count
			w.take((width + 7) / 8)
		}
	}
}

// deltas steps over numbers that are stored as their differences, and returns how many they claim to be.
func (w *walker) deltas() uint64 {
	perBlock, _ := w.number()
	parts, _ := w.number()
	values, _ := w.number()
	values = min(values, maxPage)
	w.number() // the first
	for passed := uint64(1); passed < values && parts > 0 && len(w.rest) > 0; {
		_, ok := w.number() // the block's least difference
		widths := w.rest
		if !ok || !w.take(parts) {
			break
		}
		for i := uint64(0); i < parts && passed < values; i, passed = i+1, passed+perBlock/parts {
			w.take(perBlock / parts * uint64(widths[i]) / 8)
		}
	}
	return values
}
