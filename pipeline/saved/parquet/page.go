package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The library's own reader of pages allocates whatever one claims or unpacks to, so pages are read here.
// Past smallPage, one may unpack to maxRatio times what it takes in the file.
const (
	smallPage = 16 << 20
	maxPage   = 512 << 20
	maxRatio  = 256
	maxHeader = 64 << 10
)

// A page is unpacked, and not yet decoded.
type page struct {
	dictionary              bool
	count                   int // of its values, with the nulls
	encoding, levelEncoding format.Encoding
	levels, data            []byte // the levels say which values are null
	stored                  int
}

// allow refuses a claim to so many bytes of memory.
func (p *page) allow(size uint64) error {
	if limit := min(max(smallPage, maxRatio*uint64(p.stored)), maxPage); size > limit {
		return fmt.Errorf("a page of %d bytes claims to unpack to %d, and its limit is %d MiB: write the file with smaller pages or row groups", p.stored, size, limit>>20)
	}
	return nil
}

// A chunk is the pages of one column in one row group.
type chunk struct {
	in            *bufio.Reader
	left          int64
	codec         format.CompressionCodec
	optional      bool
	stored, plain []byte
}

// next returns a page that lasts until the next call.
func (c *chunk) next() (p page, _ error) {
	h, err := c.header()
	if err != nil {
		return p, err
	}
	v1, v2, dictionary := h.DataPageHeader.V, h.DataPageHeaderV2.V, h.DictionaryPageHeader.V
	switch h.Type {
	case format.DictionaryPage:
		p = page{dictionary: true, count: int(dictionary.NumValues), encoding: dictionary.Encoding}
	case format.DataPage:
		p = page{count: int(v1.NumValues), encoding: v1.Encoding, levelEncoding: v1.DefinitionLevelEncoding}
	case format.DataPageV2:
		p = page{count: int(v2.NumValues), encoding: v2.Encoding, levelEncoding: format.RLE}
	default:
		return p, fmt.Errorf("it has a page of the type %v, which is not read", h.Type)
	}
	p.stored = int(h.CompressedPageSize)
	if err := p.allow(max(uint64(h.UncompressedPageSize), 4*uint64(p.count))); err != nil {
		return p, err
	}
	c.stored = slices.Grow(c.stored[:0], p.stored)[:p.stored]
	if _, err := io.ReadFull(c.in, c.stored); err != nil {
		return p, err
	} else if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(c.stored) {
		return p, errors.New("it is damaged: a page's checksum has changed")
	}
	if p.data = slices.Clip(c.stored); h.Type == format.DataPageV2 { // whose levels are not compressed
		p.data = p.data[v2.RepetitionLevelsByteLength:]
		p.levels, p.data = p.data[:v2.DefinitionLevelsByteLength], p.data[v2.DefinitionLevelsByteLength:]
	}
	if c.codec != format.Uncompressed && len(p.data) > 0 && (!v2.IsCompressed.Valid || v2.IsCompressed.V) {
		size := int(h.UncompressedPageSize)
		c.plain = slices.Grow(c.plain[:0], size+2*bytes.MinRead)
		if p.data, err = unpack(c.codec, c.plain, p.data, size); err != nil {
			return p, fmt.Errorf("a page does not unpack to the %d bytes that it claims: %w", size, err)
		}
	}
	if h.Type == format.DataPage && c.optional {
		p.levels, p.data = cutSized(p.data)
	}
	return p, nil
}

// cutSized returns the part that follows a length of four bytes, and the rest.
func cutSized(b []byte) (part, rest []byte) {
	size := binary.LittleEndian.Uint32(b)
	return b[4:][:size], b[4:][size:]
}

func (c *chunk) header() (h format.PageHeader, _ error) {
	if c.left <= 0 {
		return h, io.EOF
	}
	start, err := c.in.Peek(int(min(maxHeader, c.left)))
	if err != nil {
		return h, err
	}
	w := walker{rest: start}
	if !w.fields(1) || thrift.Unmarshal(new(thrift.CompactProtocol), start[:len(start)-len(w.rest)], &h) != nil {
		return h, errors.New("it is damaged: a page has no header")
	}
	size, err := c.in.Discard(len(start) - len(w.rest))
	if c.left -= int64(size) + int64(h.CompressedPageSize); h.CompressedPageSize < 0 || c.left < 0 {
		return h, fmt.Errorf("it is damaged: a page claims %d bytes, which its column does not have", h.CompressedPageSize)
	}
	return h, err
}

// Without a stream, a decoder starts no goroutine and needs no closing.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })

var errOverflow = errors.New("it is damaged, and has more")

// unpack fails as soon as the data is past size. The buffer has room for that, and for what a reader
// asks beyond it.
func unpack(codec format.CompressionCodec, buffer, packed []byte, size int) (plain []byte, err error) {
	var stream io.Reader
	switch codec {
	case format.Snappy:
		if n, _ := s2.DecodedLen(packed); n > size { // a fault shows in decoding
			return nil, errOverflow
		}
		return s2.Decode(buffer[:size], packed)
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(packed, buffer[:size])
		return buffer[:n], err
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(packed, buffer[:0:size+bytes.MinRead])
	case format.Gzip:
		stream, err = gzip.NewReader(bytes.NewReader(packed))
	case format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(packed))
	default:
		err = fmt.Errorf("the compression %v is not read", codec)
	}
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(buffer[:0])
	if _, err = out.ReadFrom(io.LimitReader(stream, int64(size)+1)); out.Len() > size {
		return nil, errOverflow
	}
	return out.Bytes(), err
}
