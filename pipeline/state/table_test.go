package state

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/block"
)

func TestWhatCountsAsAChange(t *testing.T) {
	then, now := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(2024, 3, 3, 0, 0, 0, 0, time.UTC)
	const zeros = "00000000000000000000000000000000-1"
	for _, c := range []struct {
		first    string // the entry, if it is of version 1
		was, is  pipeline.Object
		wantSame bool
	}{
		{"", pipeline.Object{ETag: "e", Modified: then}, pipeline.Object{ETag: "e", Modified: now}, true},
		{"", pipeline.Object{ETag: "abc-2"}, pipeline.Object{ETag: "ABC-2"}, true},
		{"", pipeline.Object{ETag: "abcx"}, pipeline.Object{ETag: "ABCx"}, false},
		{"", pipeline.Object{ETag: "e", Size: 1}, pipeline.Object{ETag: "e", Size: 2}, false},
		{"", pipeline.Object{ETag: zeros, Modified: then}, pipeline.Object{ETag: zeros, Modified: then}, true},
		{"", pipeline.Object{ETag: zeros, Modified: then}, pipeline.Object{ETag: zeros, Modified: then.Add(time.Millisecond)}, false},
		{"", pipeline.Object{Size: 1, Modified: then}, pipeline.Object{Size: 1, ETag: "e", Modified: then}, true},
		{"", pipeline.Object{Size: 1}, pipeline.Object{Size: 2}, false},
		{first: "ABC", is: pipeline.Object{ETag: "abc", Size: 7, Modified: now}, wantSame: true},
		{first: "abc", is: pipeline.Object{ETag: "abd", Modified: then}},
		{first: zeros, is: pipeline.Object{ETag: zeros, Modified: then}, wantSame: true},
		{first: zeros, is: pipeline.Object{ETag: zeros, Modified: now}},
		{first: "7@2024-03-01T00:00:00Z", is: pipeline.Object{Size: 7, Modified: then}, wantSame: true},
		{first: "7@2024-03-01T00:00:00Z", is: pipeline.Object{Size: 8, Modified: then}},
	} {
		var was, stored, is entry
		if was.set(&c.was, true); c.first != "" {
			was.readFirstValue([]byte(c.first))
		}
		is.set(&c.is, true)
		if err := stored.readValue(was.appendValue(nil)); err != nil || stored.matches(is.stamp, &c.is, then.Add(time.Hour)) != c.wantSame {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestDueKeysStayFew(t *testing.T) {
	d, keys := dueKeys{prefixes: map[string][]string{}}, []string{}
	for i := range 5 * mostDue {
		keys = append(keys, fmt.Sprintf("t/%02d/%03d/%d", i/1000, i%1000/2, i%2))
		d.add(pipeline.Object{Bucket: "b", Key: keys[i]})
	}
	prefixes := d.prefixes["b"]
	if len(prefixes) != 50 || slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(prefixes, key[:len("t/00/")]) }) {
		t.Errorf("got %d: %.200q", len(prefixes), prefixes)
	}
}

// No chunk makes the reader panic or loop, and what it finds is what was sought.
func FuzzTableReader(f *testing.F) {
	f.Add([]byte("\x00\x03b/a\x01e\x02\x01b\x00"), []byte("b/b"))
	f.Add([]byte("\x05\x01a\x01e"), []byte("z"))
	f.Add([]byte("\x00\x7fa"), []byte("z"))
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, chunk, path []byte) {
		var body bytes.Buffer
		if err := block.WriteFrame(&body, encoder.EncodeAll(chunk, nil)); err != nil {
			t.Fatal(err)
		}
		r := newTableReader(&body, len(path)%2 == 0)
		if found, err := r.seek(path); found && (err != nil || !bytes.Equal(r.path, path)) {
			t.Errorf("sought %q and found %q, %v", path, r.path, err)
		}
	})
}
