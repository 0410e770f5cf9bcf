package diff_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/diff"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
	"github.com/s3scan/s3scan/pipeline/output"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type listing []pipeline.Object

func (listing) Fields() pipeline.Fields { return pipeline.AllFields }

func (l listing) Read(_ context.Context, _ pipeline.Fields, emit func([]pipeline.Object) error) error {
	for page := range slices.Chunk(l, 300) {
		if err := emit(page); err != nil {
			return err
		}
	}
	return nil
}

func mustNew(t *testing.T, a, b diff.Side, o diff.Options) *diff.Comparison {
	t.Helper()
	c, err := diff.New(a, b, o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func differences(t *testing.T, c *diff.Comparison) (lines []string, err error) {
	for d, e := range c.Differences(t.Context()) {
		if err = e; e == nil {
			lines = append(lines, fmt.Sprint(d.Change, " ", d.Path))
		}
	}
	return lines, err
}

func TestAgreesWithMaps(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 17))
		var sides [2]diff.Side
		var newest [2]map[string]pipeline.Object
		paths := map[string]bool{}
		for i, prefix := range []string{"z/", "a/longer/"} {
			var l listing
			newest[i] = map[string]pipeline.Object{}
			for n := range r.IntN(2500) {
				path := fmt.Sprint([]string{"_a", "a/", "a-", "a.", "é"}[r.IntN(5)], r.IntN(400))
				o := pipeline.Object{Bucket: "b", Key: prefix + path, Size: r.Int64N(2), ETag: []string{"", "1", "1", "2"}[r.IntN(4)], Modified: time.Unix(int64(n), 0)}
				l, newest[i][path], paths[path] = append(l, o), o, true
			}
			r.Shuffle(len(l), func(i, j int) { l[i], l[j] = l[j], l[i] })
			sides[i] = diff.Side{Resource: "s3://b/" + prefix, From: l}
		}
		o := diff.Options{SizeOnly: seed%3 == 0}
		var want []string
		var sum diff.Summary
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			a, inA := newest[0][path]
			b, inB := newest[1][path]
			switch {
			case !inB:
				want, sum.Missing = append(want, "missing "+path), sum.Missing+1
			case !inA:
				want, sum.Extra = append(want, "extra "+path), sum.Extra+1
			case a.Size != b.Size:
				want, sum.Different = append(want, "different "+path), sum.Different+1
			case o.SizeOnly || a.ETag == b.ETag && a.ETag != "":
				sum.Same++
			default:
				want, sum.Unknown = append(want, "unknown "+path), sum.Unknown+1
			}
		}
		c := mustNew(t, sides[0], sides[1], o)
		if got, err := differences(t, c); err != nil || !slices.Equal(got, want) || c.Summary() != sum {
			t.Fatalf("seed %d: got %d differences, %+v, %v; want %d, %+v", seed, len(got), c.Summary(), err, len(want), sum)
		}
		for _, err := range c.Differences(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			break // which must leave no goroutine
		}
	}
}

func TestBothSidesAreListedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakes3.New(fakes3.Options{Latency: time.Second})
		defer server.Close()
		server.AddBucket("a", fakes3.Sorted("x"))
		server.AddBucket("b", fakes3.Sorted("x"))
		start := time.Now()
		got, err := differences(t, mustNew(t, diff.Side{Client: server.Client(), Resource: "s3://a"}, diff.Side{Client: server.Client(), Resource: "s3://b"}, diff.Options{}))
		if trips := time.Since(start) / time.Second; got != nil || err != nil || trips != 1 || server.Counts().Requests != 2 {
			t.Errorf("got %q, %v in %d round trips and %d requests", got, err, trips, server.Counts().Requests)
		}
	})
}

// broken is a listing that ends as an incomplete scan does.
type broken struct{ listing }

func (b broken) Read(ctx context.Context, f pipeline.Fields, emit func([]pipeline.Object) error) error {
	return errors.Join(b.listing.Read(ctx, f, emit), &lister.IncompleteError{})
}

func TestIncompleteSideCallsNothingMissing(t *testing.T) {
	whole := diff.Side{Resource: "s3://b", From: listing{{Key: "a"}, {Key: "both", Size: 1}}}
	cut := diff.Side{Resource: "s3://b", From: broken{listing{{Key: "both", Size: 2}, {Key: "z"}}}}
	for keepGoing, want := range map[bool][]string{false: nil, true: {"different both"}} {
		for name, sides := range map[string][2]diff.Side{"A": {cut, whole}, "B": {whole, cut}} {
			c := mustNew(t, sides[0], sides[1], diff.Options{Scan: pipeline.Options{Effort: lister.Options{KeepGoing: keepGoing}}})
			got, err := differences(t, c)
			if !slices.Equal(got, want) || !errors.As(err, new(*lister.IncompleteError)) || !strings.HasPrefix(err.Error(), "side "+name) || c.Summary().Missing+c.Summary().Extra > 0 {
				t.Errorf("got %q, %+v, %v", got, c.Summary(), err)
			}
		}
	}
}

func TestEveryKeyStaysText(t *testing.T) {
	objects := sample.Awkward()
	slices.SortFunc(objects, func(a, b pipeline.Object) int { return strings.Compare(a.Key, b.Key) })
	c := mustNew(t, diff.Side{Resource: "s3://b", From: listing(objects)}, diff.Side{Resource: "s3://b", From: listing{}}, diff.Options{})
	written := func(f diff.Format) string {
		var b strings.Builder
		if err := c.Job(diff.Delivery{Target: output.Target{Stream: &b}, Format: f}).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		return b.String()
	}
	if text := written(diff.Text); strings.Count(text, "\n") != len(objects) || strings.ContainsAny(text, "\x1b\r\u202e") {
		t.Errorf("got %q", text)
	}
	records := json.NewDecoder(strings.NewReader(written(diff.JSONL)))
	cells, err := csv.NewReader(strings.NewReader(written(diff.CSV))).ReadAll()
	if err != nil || len(cells) != 1+len(objects) {
		t.Fatalf("got %d rows, %v", len(cells), err)
	}
	for i, o := range objects {
		var r struct {
			Path, Change string
			A, B         *struct {
				URI, ETag string
				Size      int64
				Modified  time.Time
			}
		}
		if err := records.Decode(&r); err != nil || r.Path != o.Key || r.Change != "missing" || r.B != nil ||
			r.A.URI != o.URI() || r.A.ETag != o.ETag || r.A.Size != o.Size || !r.A.Modified.Equal(o.Modified) {
			t.Errorf("%q: got %+v, %v", o.Key, r, err)
		}
		// encoding/csv drops the CR of a CRLF.
		if path := cells[1+i][0]; strings.ContainsAny(path[:1], "=+-@") || strings.TrimPrefix(path, "'") != strings.ReplaceAll(o.Key, "\r\n", "\n") {
			t.Errorf("%q: got %q", o.Key, cells[1+i])
		}
	}
}

func TestASideThatWasNotLookedAtProvesNothing(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	for _, key := range []string{"env=old/p=1/a", "env=old/p=1/b", "env=old/p=2/c", "env=new/p=1/a"} {
		server.Put("b", fakes3.Object{Key: key, Size: 1})
	}
	for _, c := range []struct {
		a, where, want string
		only           []diff.Change
	}{
		{a: "env=old", where: "p == 1", want: "missing p=1/b"},
		{a: "env=old", where: `env == "old"`, want: "was not looked for"},
		{a: "env=old", where: `env == "new"`, want: "was not looked for"},
		{a: "env=old", where: `_file.path LIKE "*=old/*"`, want: "was not looked for"},
		{a: "env=odl", want: "extra p=1/a"},
		{a: "env=odl", only: []diff.Change{diff.Missing, diff.Different}, want: "side A is empty"},
	} {
		a, b := diff.Side{Resource: "s3://b/" + c.a + "/", Client: server.Client()}, diff.Side{Resource: "s3://b/env=new/", Client: server.Client()}
		lines, err := differences(t, mustNew(t, a, b, diff.Options{Scan: pipeline.Options{Where: c.where}, Only: c.only, SizeOnly: true}))
		if doubt, ok := errors.AsType[*pipeline.DoubtError](err); ok && len(lines) == 0 && strings.Contains(doubt.Why, c.want) {
			continue
		}
		if err != nil || strings.Join(lines, ";") != c.want {
			t.Errorf("%+v: got %q, %v", c, lines, err)
		}
	}
}

func TestAdviceOnUnequalPatternsCanBePasted(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	_, err := diff.New(diff.Side{Client: server.Client(), Resource: "s3://a/x\ty/"}, diff.Side{Client: server.Client(), Resource: "s3://b/it's/*.csv"}, diff.Options{})
	if want := `as in $'s3://a/x\011y/*.csv' 's3://b/it'\''s/*.csv'`; err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
