package shard_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// edit replaces the first match in a file.
func edit(t *testing.T, path, pattern, with string) {
	t.Helper()
	text := string(must(os.ReadFile(path)))
	at := regexp.MustCompile(pattern).FindStringIndex(text)
	if at == nil {
		t.Fatalf("%s has no %s", path, pattern)
	}
	if err := os.WriteFile(path, []byte(text[:at[0]]+with+text[at[1]:]), 0o600); err != nil {
		t.Fatal(err)
	}
}

func finished(t *testing.T) (fixture, []string) {
	keys := fakes3.Flat("", 300)
	f := plan(t, serve(fakes3.Options{PageSize: 40}, keys).Client(), "", 2, pipeline.Options{}, "*")
	must(f.runAll(shard.RunOptions{}))
	return f, under(keys, "")
}

func TestDamageIsNamedAndARerunMendsIt(t *testing.T) {
	for name, damage := range map[string]func(receipt, part string){
		"part gone":       func(_, part string) { _ = os.Remove(part) },
		"part cut short":  func(_, part string) { edit(t, part, `.*\n$`, "") },
		"receipt gone":    func(receipt, _ string) { _ = os.Remove(receipt) },
		"receipt cut":     func(receipt, _ string) { edit(t, receipt, `(?s)"ranges".*`, "") },
		"another plan":    func(receipt, _ string) { edit(t, receipt, `"plan": "`, `"plan": "x`) },
		"another range":   func(receipt, _ string) { edit(t, receipt, `"range": \d+`, `"range": 9999`) },
		"range not ended": func(receipt, _ string) { edit(t, receipt, `"finished": true`, `"finished": false`) },
		"part outside":    func(receipt, _ string) { edit(t, receipt, `"parts/`, `"parts/../parts/`) },
	} {
		f, want := finished(t)
		receipt := filepath.Join(f.place.Path, "receipts", "00001.json")
		edit(t, receipt, sumOfFile, "") // which would catch most of these by itself
		damage(receipt, f.Path(must(f.commit()).Parts[1]))
		_, err := f.commit()
		if missing, ok := errors.AsType[*shard.MissingError](err); !ok || !slices.Equal(missing.Tasks, []shard.Task{shard.Shard(1)}) {
			t.Errorf("%s: commit gives %v", name, err)
		}
		f.finish(want)
	}
}

func TestVerifyReadsTheParts(t *testing.T) {
	f, _ := finished(t)
	edit(t, f.Path(must(f.commit()).Parts[0]), `\.bin`, ".bim")
	if _, err := f.commit(); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}

func TestAnEditedPlanIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"until": "`, `"until": "0`, "does not start where"},
		{`(?s)\{\s*"job".*?"pages": \d+\s*\},`, "", "does not start where"},
		{`"shard": \d`, `"shard": 2`, "no shard"},
		{`s3://data/\*`, `s3://data/a*`, "edited"},
		{`"version": 1`, `"version": 2`, "newer"},
		{`(?s)"ranges".*`, "", "damaged"},
	} {
		f, _ := finished(t)
		edit(t, filepath.Join(f.place.Path, "plan.json"), c[0], c[1])
		if _, err := shard.Open(t.Context(), f.place); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[0], err)
		}
	}
}

// boundary returns a key at which a range of one shard ends, and one of the other begins.
func boundary(t *testing.T, f fixture, before, after int) string {
	var stored struct {
		Ranges []struct {
			Shard int
			Work  lister.Work
		}
	}
	if err := json.Unmarshal(f.read(f.place.Path+"/plan.json"), &stored); err != nil {
		t.Fatal(err)
	}
	for i, r := range stored.Ranges[1:] {
		if stored.Ranges[i].Shard == before && r.Shard == after {
			return r.Work.Units[0].After
		}
	}
	t.Fatal("the shards do not meet")
	return ""
}

// One shard sees a key just past the end of its range. The server then hides it from the shard
// that it belongs to, which is a fault only if the key was there all along.
func TestShardsMustAgreeAtTheirEdges(t *testing.T) {
	old, late := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		modified, then time.Time
		stays, fails   bool
	}{
		"skipped": {old, old, true, true}, "deleted": {old, old, false, false}, "written meanwhile": {late, late, true, false},
		"deleted and written again": {old, late, true, false},
	} {
		server := serve(fakes3.Options{PageSize: 30}, fakes3.Flat("", 600))
		f := plan(t, server.Client(), "", 2, pipeline.Options{}, "*")
		object := fakes3.Object{Key: boundary(t, f, 0, 1) + "!", Modified: c.modified}
		server.Put("data", object)
		must(f.Run(t.Context(), shard.Shard(0), shard.RunOptions{}))
		server.Delete("data", object.Key)
		must(f.Run(t.Context(), shard.Shard(1), shard.RunOptions{}))
		if object.Modified = c.then; c.stays {
			server.Put("data", object)
		}
		_, err := f.commit()
		if c.fails && (!errors.Is(err, lister.ErrDisorder) || !strings.Contains(err.Error(), object.Key)) || !c.fails && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := os.Stat(f.place.Path + "/index.json"); (err != nil) != c.fails {
			t.Errorf("%s: the index: %v", name, err)
		}
	}
}

func TestDisorderSeenByOneShardCondemnsTheOthers(t *testing.T) {
	f, _ := finished(t)
	edit(t, f.place.Path+"/receipts/00001.json", sumOfFile, "")
	edit(t, f.place.Path+"/receipts/00001.json", `"finished": true`, `"finished": true, "disordered": true, "fallback": true`)
	if _, err := f.commit(); !errors.Is(err, lister.ErrDisorder) || !strings.Contains(err.Error(), "folders") {
		t.Errorf("got %v", err)
	}
}

func TestListingByFoldersIsSafeInAnyOrder(t *testing.T) {
	keys := treacherous(30)
	for _, dialect := range []fakes3.Dialect{fakes3.Suffixed, fakes3.SeaweedFS, fakes3.MinIO, fakes3.Unordered} {
		server := serve(fakes3.Options{PageSize: 30, Faults: fakes3.Faults{Dialect: dialect}}, keys)
		f := plan(t, server.Client(), "", 3, pipeline.Options{Effort: lister.Options{Listing: lister.Folders}}, "**")
		f.finish(under(keys, ""))
		if f.Ranges() < 3 || slices.ContainsFunc(server.Log(), func(r fakes3.Request) bool { return r.StartAfter != "" }) {
			t.Errorf("%s: %d ranges, or StartAfter was sent", dialect, f.Ranges())
		}
	}
}

// The sample was stored by version 1, with three tasks that were handed back still to run.
func TestAStoredJobCanBeFinished(t *testing.T) {
	f, keys := stored(t, "v1")
	_, err := f.commit()
	if missing, ok := errors.AsType[*shard.MissingError](err); !ok || len(missing.Tasks) != 3 || len(missing.Spoilt) > 0 {
		t.Fatalf("commit gives %v", err)
	}
	f.finish(keys)

	// The names and the number of the parts are each attempt's own.
	sample, index := readIndex(t, "testdata/v1.index.json"), readIndex(t, f.place.Path+"/index.json")
	if !slices.Contains(index.Parts, sample.Parts[0]) {
		t.Errorf("the index lacks the stored part %+v", sample.Parts[0])
	}
	if c := index.Coverage; c == nil || len(c.Exclusions) == 0 {
		t.Errorf("the stored part may have hidden names, and the coverage is %+v", c)
	}
	sample.Parts, sample.Requests, sample.Coverage = index.Parts, index.Requests, index.Coverage
	if !reflect.DeepEqual(index, sample) {
		t.Errorf("got %+v, want %+v", index, sample)
	}
}

func readIndex(t *testing.T, path string) (index shard.Index) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile(path))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&index); err != nil {
		t.Fatal(err)
	}
	return index
}
