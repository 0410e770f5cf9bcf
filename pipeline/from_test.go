package pipeline_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// inMemory is a listing that gives only the fields that it is asked for, a few objects at a time.
type inMemory struct {
	objects []pipeline.Object
	fields  pipeline.Fields
	err     error
}

func (l inMemory) Fields() pipeline.Fields { return l.fields }

func (l inMemory) Read(_ context.Context, fields pipeline.Fields, emit func([]pipeline.Object) error) error {
	for objects := range slices.Chunk(slices.Clone(l.objects), 7) {
		for i := range objects {
			o := &objects[i]
			for field, drop := range map[pipeline.Fields]func(){
				pipeline.FieldBucket: func() { o.Bucket = "" }, pipeline.FieldSize: func() { o.Size = 0 }, pipeline.FieldETag: func() { o.ETag = "" },
				pipeline.FieldModified: func() { o.Modified = time.Time{} }, pipeline.FieldStorageClass: func() { o.StorageClass = "" },
			} {
				if fields&l.fields&field == 0 {
					drop()
				}
			}
		}
		if err := emit(objects); err != nil {
			return err
		}
		clear(objects)
	}
	return l.err
}

func allObjects(t *testing.T, s *pipeline.Scan) (all []pipeline.Object, err error) {
	for o, e := range s.Objects(t.Context()) {
		if err = e; e == nil {
			all = append(all, o)
		}
	}
	slices.SortFunc(all, func(a, b pipeline.Object) int { return strings.Compare(a.URI(), b.URI()) })
	return all, err
}

func TestSavedListingAnswersAsS3Does(t *testing.T) {
	r := rand.New(rand.NewPCG(17, 1))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	server := fakes3.New(fakes3.Options{})
	t.Cleanup(server.Close)
	for range 300 {
		key := pick("a/", "a/", "ab/", "", "/") + pick("y=1/", "y=2/", "_temporary/", "", "/") + pick("m=1/", "d/", "") + pick("x.csv", "z.gz", "_SUCCESS", "")
		if key != "" {
			server.Put(pick("b", "c"), fakes3.Object{Key: key, Size: r.Int64N(3), ETag: pick("1", "2"), StorageClass: pick("", "GLACIER"), Modified: time.Unix(r.Int64N(2)<<31, 0)})
		}
	}
	everything, err := allObjects(t, mustNew(t, server, pipeline.Dataset{Resources: []string{"s3://b/**", "s3://c/**"}, Exclusions: []string{}}, pipeline.Options{KeepMarkers: true}))
	if err != nil {
		t.Fatal(err)
	}
	r.Shuffle(len(everything), func(i, j int) { everything[i], everything[j] = everything[j], everything[i] })

	found := 0
	for range 150 {
		var d pipeline.Dataset
		for range 1 + r.IntN(3) {
			d.Resources = append(d.Resources, pick("s3://b/", "s3://b/", "s3://c/")+pick("**", "a/**", "a*/*", "a/y=*/**/*.csv", "a/*/", "a/x.csv", "a/y=1", "{a,ab}/_SUCCESS", "*/*/m=1/*"))
		}
		o := pipeline.Options{
			KeepMarkers: r.IntN(3) == 0, Folders: r.IntN(3) == 0,
			Where: pick("", "", "y == 1", "_file.size > 0", `_file.storage_class == "GLACIER" OR m == 1`, `_file.modified > "2020-01-01"`),
		}
		o.Superset = true
		if o.Folders && strings.Contains(o.Where, "_file") {
			continue
		}
		want, wantErr := allObjects(t, mustNew(t, server, d, o))
		o.From = inMemory{objects: everything, fields: pipeline.AllFields}
		s, err := pipeline.New(nil, d, o)
		if err != nil {
			t.Fatal(err)
		}
		got, err := allObjects(t, s)
		if o.From = nil; !reflect.DeepEqual(got, want) || errors.Is(err, lister.ErrNoSuchKey) != (wantErr != nil) {
			t.Fatalf("%q with %+v:\ngot  %v, %v\nwant %v, %v", d.Resources, o, got, err, want, wantErr)
		}
		if stats := s.Report().Stats; stats.Listed != int64(len(everything)) || stats.Requests != 0 {
			t.Fatalf("got %+v", stats)
		}
		found += min(1, len(got))
	}
	if found < 100 {
		t.Errorf("only %d questions selected anything", found)
	}
}

func TestSavedListingThatCannotAnswer(t *testing.T) {
	keys := inMemory{objects: []pipeline.Object{{Key: "a"}}, fields: pipeline.FieldKey}
	for want, o := range map[string]pipeline.Options{
		"the filter needs size, and":      {Where: "_file.size > 1"},
		"the filter needs modified, stor": {Where: `_file.modified > "2020-01-01" OR _file.storage_class == "GLACIER"`},
		"for its current objects alone":   {Versions: true},
	} {
		o.From = keys
		if _, err := pipeline.New(nil, inB("**"), o); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := pipeline.New(nil, pipeline.Dataset{Resources: []string{"s3://b/*", "s3://c/*"}}, pipeline.Options{From: keys}); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("keys of two buckets: %v", err)
	}
	s, err := pipeline.New(nil, inB("**"), pipeline.Options{From: keys})
	if err != nil {
		t.Fatal(err)
	}
	expectKeys(t, mustKeys(t, s), "a")
	if _, err := checkpoint.Open(filepath.Join(t.TempDir(), "c"), s, checkpoint.Options{}); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("a checkpoint: %v", err)
	}
	if _, err := inner(s).Join(record.Terms{Who: "the result", Needs: pipeline.FieldETag}); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "the result needs etag") {
		t.Errorf("a sink that needs more: %v", err)
	}
}

func TestSavedListingThatFails(t *testing.T) {
	cut := errors.New("cut")
	other := inMemory{objects: []pipeline.Object{{Bucket: "c", Key: "a"}}, fields: pipeline.AllFields}
	s, _ := pipeline.New(nil, inB("**"), pipeline.Options{From: other})
	if _, err := tryKeys(t, s); !errors.As(err, new(*pipeline.DoubtError)) || !strings.Contains(err.Error(), `no object of the bucket "b": it lists "s3://c/"`) {
		t.Errorf("another bucket's listing: %v", err)
	}
	other.err = cut
	s, _ = pipeline.New(nil, inB("**"), pipeline.Options{From: other})
	if _, err := tryKeys(t, s); !errors.Is(err, cut) {
		t.Errorf("got %v", err)
	}
}
