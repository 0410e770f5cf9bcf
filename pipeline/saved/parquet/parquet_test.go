package parquet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/s3scan/s3scan/pipeline"
	savedparquet "github.com/s3scan/s3scan/pipeline/saved/parquet"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(t *testing.T, file []byte) (all []pipeline.Object, _ error) {
	groups, err := savedparquet.RowGroups(bytes.NewReader(file), int64(len(file)))
	for i := 0; err == nil && i < len(groups); i++ {
		err = groups[i].Read(t.Context(), pipeline.AllFields, func(objects []pipeline.Object) error {
			all = append(all, objects...)
			return nil
		})
	}
	return all, err
}

func fileOf[T any](t *testing.T, rows []T, options ...parquet.WriterOption) []byte {
	var b bytes.Buffer
	if err := parquet.Write(&b, rows, options...); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestASizeOfAnyNumericType(t *testing.T) {
	type wide struct {
		Key  string `parquet:"key"`
		Size int64  `parquet:"size,decimal(3:18)"`
	}
	type narrow struct {
		Key  string `parquet:"key"`
		Size int32  `parquet:"size,decimal(2:9)"`
	}
	type bytewise struct {
		Key  string  `parquet:"key"`
		Size [9]byte `parquet:"size,decimal(0:20)"`
	}
	type unsigned struct {
		Key  string `parquet:"key"`
		Size uint32 `parquet:"size"`
	}
	type dated struct {
		Key  string `parquet:"key"`
		Size int32  `parquet:"size,date"`
	}
	if got, err := read(t, fileOf(t, []unsigned{{"a", 4e9}})); err != nil || got[0].Size != 4e9 {
		t.Errorf("got %v, %v", got, err)
	}
	for _, file := range [][]byte{fileOf(t, []bytewise{{"a", [9]byte{7: 3, 8: 232}}}), fileOf(t, []wide{{"a", 1000_000}}), fileOf(t, []narrow{{"a", 1000_00}})} {
		if got, err := read(t, file); err != nil || len(got) != 1 || got[0].Size != 1000 {
			t.Errorf("got %v, %v", got, err)
		}
	}
	for _, file := range [][]byte{fileOf(t, []dated{{"a", 19783}}), fileOf(t, []bytewise{{"a", [9]byte{255}}}), fileOf(t, []wide{{"a", 1500}}), fileOf(t, []narrow{{"a", -100}})} {
		if got, err := read(t, file); err == nil || !strings.Contains(err.Error(), "whole number") {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestEveryCodecAndEncoding(t *testing.T) {
	type row struct {
		Bucket   string `parquet:"bucket,dict"`
		Key      string `parquet:"key,delta"`
		Size     int64  `parquet:"size,delta"`
		Modified int64  `parquet:"modified,optional,timestamp(millisecond)"`
		ETag     string `parquet:"etag,optional"`
		Class    string `parquet:"storage_class,optional,dict"`
		Marker   *bool  `parquet:"is_delete_marker"`
	}
	var rows []row
	var want []pipeline.Object
	for i := range 3000 {
		r := row{Bucket: fmt.Sprint("b", i%3), Key: fmt.Sprint("logs/", i*7919), Size: int64(i * i % 1013)}
		var modified time.Time
		if i%7 > 1 && i < 2000 {
			r.Modified, r.ETag, r.Class, r.Marker = int64(i), fmt.Sprint("e", i), fmt.Sprint("C", i%2), new(i%5 == 0)
			modified = time.UnixMilli(r.Modified).UTC()
		}
		if rows = append(rows, r); r.Marker == nil || !*r.Marker {
			want = append(want, pipeline.Object{Bucket: r.Bucket, Key: r.Key, Size: r.Size, Modified: modified, ETag: r.ETag, StorageClass: r.Class})
		}
	}
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			file := fileOf(t, rows, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(2000*version), parquet.MaxRowsPerRowGroup(1700))
			if got, err := read(t, file); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%v, version %d: got %d of %d, %v", codec, version, len(got), len(want), err)
			}
		}
	}
}

// withPage returns a file of one optional column, whose only page has one value and is this.
func withPage(t *testing.T, codec format.CompressionCodec, how format.Encoding, data []byte) []byte {
	sound := fileOf(t, []struct{ Key *string }{{new("k")}})
	meta := must(parquet.OpenFile(bytes.NewReader(sound), int64(len(sound)))).Metadata()
	h := format.PageHeader{Type: format.DataPage, UncompressedPageSize: 100, CompressedPageSize: int32(len(data))}
	h.DataPageHeader.V, h.DataPageHeader.Valid = format.DataPageHeader{NumValues: 1, Encoding: how, DefinitionLevelEncoding: format.RLE}, true
	page := append(must(thrift.Marshal(new(thrift.CompactProtocol), &h)), data...)
	column := &meta.RowGroups[0].Columns[0].MetaData
	column.Codec, column.TotalCompressedSize = codec, int64(len(page))
	footer := must(thrift.Marshal(new(thrift.CompactProtocol), meta))
	return slices.Concat([]byte("PAR1"), page, binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), []byte("PAR1"))
}

func TestASmallFileCostsLittleMemory(t *testing.T) {
	const notNull, huge = "\x02\x00\x00\x00\x02\x01", "\x80\x80\x80\x80\x01"
	if got, err := read(t, withPage(t, format.Uncompressed, format.Plain, []byte(notNull+"\x01\x00\x00\x00k"))); err != nil || len(got) != 1 {
		t.Fatalf("a sound page gives %v, %v", got, err)
	}
	zeros := make([]byte, 32<<20)
	var unsized bytes.Buffer
	stream := must(zstd.NewWriter(&unsized, zstd.WithEncoderConcurrency(1)))
	must(stream.Write(zeros))
	must(0, stream.Close())
	long, offsets := bytes.Repeat([]byte("k"), 1000*40_000), []uint32{}
	for at := 0; at <= len(long); at += 1000 {
		offsets = append(offsets, uint32(at))
	}
	for name, c := range map[string]struct {
		codec format.CompressionCodec
		how   format.Encoding
		data  string
	}{
		"gzip":                 {codec: format.Gzip, data: string(must(parquet.Gzip.Encode(nil, zeros)))},
		"brotli":               {codec: format.Brotli, data: string(must(parquet.Brotli.Encode(nil, zeros)))},
		"zstd with no size":    {codec: format.Zstd, data: unsized.String()},
		"a second zstd frame":  {codec: format.Zstd, data: string(must(parquet.Zstd.Encode(nil, zeros[:10]))) + string(must(parquet.Zstd.Encode(nil, zeros)))},
		"damaged lz4":          {codec: format.Lz4Raw, data: "\xff\xff"},
		"a run of nulls":       {data: "\x06\x00\x00\x00" + huge + "\x00"},
		"a run of indexes":     {how: format.RLEDictionary, data: notNull + "\x01" + huge + "\x00"},
		"a count of lengths":   {how: format.DeltaLengthByteArray, data: notNull + "\x80\x01\x04" + huge + "\x00"},
		"a count of suffixes":  {how: format.DeltaByteArray, data: notNull + "\x80\x01\x04\x02\x00" + "\x00\x01\x00\x00\x00\x00\x00\x00\x00" + "\x80\x01\x04" + huge + "\x00"},
		"long shared prefixes": {how: format.DeltaByteArray, data: notNull + string(must(parquet.DeltaByteArray.EncodeByteArray(nil, long, offsets)))},
	} {
		file := withPage(t, c.codec, c.how, []byte(c.data))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(t, file)
		runtime.ReadMemStats(&after)
		if took := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "claims") || took > 20<<20 {
			t.Errorf("%s: a file of %d bytes takes %d MiB: %v", name, len(file), took>>20, err)
		}
	}
}
