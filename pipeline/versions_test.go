package pipeline_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

func TestAsOf(t *testing.T) {
	on := func(day int, key string, size int64) fakes3.Version {
		at := time.Date(2024, 3, day, 0, 0, 0, 0, time.UTC)
		return fakes3.Version{Object: fakes3.Object{Key: key, Size: size, Modified: at}, DeleteMarker: size == 0}
	}
	for _, pageSize := range []int{1, 2, 1000} {
		server := fakeWith(t, fakes3.Options{PageSize: pageSize}, nil)
		upload := on(2, "uploaded", 3) // dated from its start
		upload.ETag = "abc-2"
		server.PutVersions("b", on(2, "changed", 1), on(4, "changed", 2), on(6, "changed", 3),
			on(2, "gone", 1), on(4, "gone", 0), on(6, "gone", 3), on(4, "tied", 1), on(4, "tied", 2),
			on(3, "uploaded", 1), upload)
		for _, c := range []struct{ at, where, want string }{
			{"2024-03-01", "", ""},
			{"2024-03-03T23:59:59Z", "", "changed=1 gone=1 uploaded=3"},
			{"2024-03-04", "", "changed=2 tied=2 uploaded=3"},
			{"2024-03-04", "_file.size == 1", ""}, // the filter does not bring an older version back
			{"2024-03-04", "_file.is_latest == false", "changed=2"},
			{"1h", "", "changed=3 gone=3 tied=2 uploaded=3"},
		} {
			var got []string
			for o, err := range mustNew(t, server, inB("*"), pipeline.Options{AsOf: c.at, Where: c.where}).Objects(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, fmt.Sprint(o.Key, "=", o.Size))
			}
			if slices.Sort(got); strings.Join(got, " ") != c.want {
				t.Errorf("pages of %d, %+v: got %q", pageSize, c, got)
			}
		}
	}
}

func TestAsOfIsAsFineAsTypedOrRefused(t *testing.T) {
	at := func(ms int, size int64, id, etag string) fakes3.Version {
		when := time.Date(2024, 3, 1, 10, 0, 0, ms*1e6, time.UTC)
		return fakes3.Version{Object: fakes3.Object{Key: "y=1/k", Size: size, Modified: when, ETag: etag}, ID: id, DeleteMarker: size == 0}
	}
	put := func(ms int, size int64) fakes3.Version { return at(ms, size, "", "") }
	type history = []fakes3.Version // the oldest first
	fine := history{put(0, 1), put(5250, 2), put(5290, 3), put(5900, 4), put(59_000, 5), put(60_000, 6)}
	for _, c := range []struct {
		history
		at, where, want string
	}{
		{fine, "", "", ""},
		{fine, "T10:00:04Z", "", "1"},
		{fine, "T10:00:05.250Z", "", "2"},
		{fine, "T10:00:05.2Z", "", "3"},
		{fine, " 10:00:05Z", "", "4"},
		{fine, "T11:00+01:00", "", "5"},
		{history{at(5000, 1, "null", "")}, "T10:00:05", "", "1"},
		{history{at(5000, 1, "null", "")}, "T10:00:04", "", "versioning was off"},
		{history{at(5000, 1, "null", "")}, "T10:00:04", "_file.size > 1", "versioning was off"},
		{history{at(5000, 1, "null", "")}, "T10:00:04", "y == 2", ""},
		{history{put(0, 1), at(5000, 0, "null", "")}, "T10:00:04", "", "versioning was off"},
		{history{put(2000, 0), put(1000, 1)}, "T10:00:00", "", ""},
		{history{put(2000, 0), put(1000, 1)}, "T10:00:03", "", "contradicts"},
		{history{put(3000, 0), put(1000, 1), put(2000, 2)}, "T10:00:04", "", "contradicts"},
		{history{put(2000, 0), put(1000, 1), put(5000, 2)}, "T10:00:03", "", "contradicts"},
		{history{put(2000, 0), put(1000, 1), put(5000, 2)}, "T10:00:05", "", "2"},
		{history{put(2000, 0), at(1000, 1, "", "abc-2")}, "T10:00:03", "", "1"},
		{history{put(2000, 1), at(1000, 2, "", "abc-2")}, "T10:00:01", "", "contradicts"},
	} {
		for _, pageSize := range []int{1, 1000} {
			server := fakeWith(t, fakes3.Options{PageSize: pageSize}, nil)
			server.PutVersions("b", c.history...)
			got := ""
			for o, err := range mustNew(t, server, inB("**"), pipeline.Options{AsOf: "2024-03-01" + c.at, Where: c.where}).Objects(t.Context()) {
				switch {
				case errors.As(err, new(*pipeline.DoubtError)) && len(c.want) > 1 && strings.Contains(err.Error(), c.want):
					got += c.want
				case err != nil:
					t.Fatal(err)
				default:
					got += fmt.Sprint(o.Size)
				}
			}
			if got != c.want {
				t.Errorf("pages of %d, %d versions, at %q where %q: got %q, want %q", pageSize, len(c.history), c.at, c.where, got, c.want)
			}
		}
	}
}

func TestVersionsArePrunedAsObjectsAre(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys []string
		for year := 2000; year < 2025; year++ {
			keys = append(keys, sequence(fmt.Sprintf("year=%d/%%04d", year), 100)...)
		}
		server := fakeWith(t, fakes3.Options{PageSize: 100, Latency: time.Millisecond}, fakes3.Versioned(fakes3.Sorted(keys...), 5))
		if got := mustKeys(t, mustNew(t, server, inB("year=*/*"), pipeline.Options{Versions: true, Where: "year == 2020"})); len(got) != 500 {
			t.Errorf("%d versions, want 500", len(got))
		}
		expectRequests(t, server, 20) // of 125 pages
	})
}

func TestOneLongHistoryCostsFlatMemory(t *testing.T) { synctest.Test(t, oneLongHistory) }

func oneLongHistory(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Versioned(fakes3.Sorted("k"), fakes3.MaxVersions))
	var n int64
	var heaps []int64
	for o, err := range mustNew(t, server, inB("k"), pipeline.Options{Versions: true}).Objects(t.Context()) {
		if err != nil || o.Version.Newer != n {
			t.Fatalf("version %d: %+v, %v", n, o.Version, err)
		}
		if n++; n == fakes3.MaxVersions/10 || n == fakes3.MaxVersions*8/10 {
			var m runtime.MemStats
			synctest.Wait() // so that the channels are full at both looks
			runtime.GC()
			runtime.GC() // which empties the pools
			runtime.ReadMemStats(&m)
			heaps = append(heaps, int64(m.HeapAlloc))
		}
	}
	// The versions between the two looks would take 14 MB, and the pages in the channels up to 5.
	if n != fakes3.MaxVersions || heaps[1]-heaps[0] > 7<<20 {
		t.Errorf("%d versions, and the heap at %d", n, heaps)
	}
	expectRequests(t, server, fakes3.MaxVersions/1000+1)
}

func TestVersionsOfANamedObject(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Versioned(fakes3.Sorted("a", "a/b", "ab"), 2))
	server.Delete("b", "a")
	expectKeys(t, mustKeys(t, mustNew(t, server, inB("a"), pipeline.Options{Versions: true})), "a", "a", "a")
	if _, err := tryKeys(t, mustNew(t, server, inB("b"), pipeline.Options{Versions: true})); !errors.Is(err, lister.ErrNoSuchKey) {
		t.Errorf("a key that never was: %v", err)
	}
}

// A first page that ends in the prefix itself sends a listing by token round another way.
func TestVersionsOfAKeyThatIsTheListingPrefix(t *testing.T) {
	server := fakeWith(t, fakes3.Options{PageSize: 20, ServerHeader: "MinIO"}, fakes3.Versioned(fakes3.Sorted("k", "k/a", "ka"), 50))
	options := pipeline.Options{Versions: true, Effort: lister.Options{MaxRequests: 3*8 + 10}}
	if got := mustKeys(t, mustNew(t, server, inB("k*/**"), options)); len(got) != 150 {
		t.Errorf("%d versions, want 150", len(got))
	}
}
