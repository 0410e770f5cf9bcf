package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// The lister clears a page that comes back, so a string that is kept for too long shows.
func TestObjectsAreLentOnlyToASink(t *testing.T) {
	keys := fakes3.Flat("f/", 3000)
	want := keysWhere(keys, func(string) bool { return true })
	s := mustNew(t, fakeWith(t, fakes3.Options{PageSize: 100}, keys), inB("f/*"), pipeline.Options{})
	var kept [][]pipeline.Object
	var got []string
	keep := func(objects []pipeline.Object) {
		for _, o := range objects {
			got = append(got, strings.Clone(o.Key))
		}
		kept = append(kept, objects)
	}
	for lent, run := range map[bool]func() error{
		true: func() error { return demanding(t, s, record.Demand{}, func(b record.Batch) { keep(b.Objects) }) },
		false: func() error {
			return flow.Drain(t.Context(), s.Run, func(page pipeline.Page) error { keep(page.Objects); return nil })
		},
	} {
		kept, got = nil, nil
		if err := run(); err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("lent %v: %d keys of %d, %v", lent, len(got), len(want), err)
		}
		if intact := slices.EqualFunc(slices.Concat(kept...), got, func(o pipeline.Object, key string) bool { return o.Key == key }); intact == lent {
			t.Errorf("lent %v: the pages are intact: %v", lent, intact)
		}
	}
}

func TestVersionsOutlastTheirPageUnlessLent(t *testing.T) {
	server := fakeWith(t, fakes3.Options{PageSize: 100}, fakes3.Versioned(fakes3.Flat("f/", 500), 3))
	var want, got []string
	for v := range server.Versions("b") {
		want = append(want, v.Key+" "+v.ID)
	}
	var kept []pipeline.Object
	for o, err := range mustNew(t, server, inB("f/*"), pipeline.Options{Versions: true}).Objects(t.Context()) {
		if kept = append(kept, o); err != nil {
			t.Fatal(err)
		}
	}
	for _, o := range kept {
		got = append(got, o.Key+" "+o.Version.ID)
	}
	slices.Sort(want)
	expectKeys(t, slices.Sorted(slices.Values(got)), want...)
}
