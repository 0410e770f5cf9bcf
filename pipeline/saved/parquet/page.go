package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Limits of a page, for which the library allocates whatever it claims. Past smallPage, it may
// unpack to maxRatio times what it takes in the file.
const (
	smallPage = 16 << 20
	maxPage   = 512 << 20
	maxRatio  = 256
	maxHeader = 64 << 10
)

// pages returns those of a column, each of which is checked before the library sees it.
func (g *rowGroup) pages(column int) parquet.Pages {
	meta := &g.chunks[column].MetaData
	start := meta.DataPageOffset
	if meta.DictionaryPageOffset != 0 {
		start = meta.DictionaryPageOffset
	}
	guard := &pageGuard{file: g.file, codec: meta.Codec, next: start, end: min(start+meta.TotalCompressedSize, g.file.Size())}
	return g.ColumnChunks()[column].(*parquet.FileColumnChunk).PagesFrom(guard) //nolint:forcetypeassert // a file has no others
}

// A pageGuard follows the page headers of a column chunk as that is read from its start.
type pageGuard struct {
	file      io.ReaderAt
	codec     format.CompressionCodec
	next, end int64
}

func (g *pageGuard) ReadAt(p []byte, offset int64) (int, error) {
	n, err := g.file.ReadAt(p, offset)
	for offset <= g.next && g.next < offset+int64(n) {
		start := p[g.next-offset : n]
		if w := (walker{rest: start}); (!w.fields(1) || len(w.rest) < zstd.HeaderMaxSize) && offset+int64(n) < g.end { // it goes on in the next read
			start = make([]byte, min(maxHeader, g.end-g.next))
			if n, err := g.file.ReadAt(start, g.next); n < len(start) {
				return 0, err
			}
		}
		if err := g.check(start); err != nil {
			return 0, err
		}
	}
	return n, err
}

// check steps over the page that begins with these bytes.
func (g *pageGuard) check(start []byte) error {
	var h format.PageHeader
	w := walker{rest: start}
	if !w.fields(1) || thrift.Unmarshal(new(thrift.CompactProtocol), start[:len(start)-len(w.rest)], &h) != nil {
		return errors.New("it is damaged: a page has no header")
	}
	stored := int64(h.CompressedPageSize)
	if g.next += int64(len(start)-len(w.rest)) + stored; stored < 0 || g.next > g.end {
		return fmt.Errorf("it is damaged: a page claims %d bytes, which its column does not have", stored)
	}
	v2 := h.DataPageHeaderV2.V
	values := max(h.DataPageHeader.V.NumValues, h.DictionaryPageHeader.V.NumValues, v2.NumValues, 0)
	size := max(uint64(max(h.UncompressedPageSize, 0)), 4*uint64(values))
	if packed := !v2.IsCompressed.Valid || v2.IsCompressed.V; packed && v2.RepetitionLevelsByteLength >= 0 && v2.DefinitionLevelsByteLength >= 0 {
		w.rest = w.rest[:min(int64(len(w.rest)), stored)]
		w.take(uint64(v2.RepetitionLevelsByteLength) + uint64(v2.DefinitionLevelsByteLength))
		size = max(size, g.declared(w.rest))
	}
	if limit := min(max(smallPage, maxRatio*uint64(stored)), maxPage); size > limit {
		return fmt.Errorf("a page of %d bytes claims to unpack to %d, and its limit is %d MiB: write the file with smaller pages or row groups", stored, size, limit>>20)
	}
	return nil
}

// declared returns the size that compressed data gives itself, which its codec believes, or zero.
func (g *pageGuard) declared(data []byte) (size uint64) {
	var frame zstd.Header
	if g.codec == format.Snappy {
		size, _ = binary.Uvarint(data)
	} else if g.codec == format.Zstd && frame.Decode(data) == nil {
		size = frame.FrameContentSize
	}
	return size
}
