// Package drivertest holds a driver to the contract of package driver.
package drivertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
)

// A Store returns a driver, and a new bucket that has just these keys, under a root that is empty or
// ends in a slash. No key is the folder of another, so a file system can hold them.
type Store func(t *testing.T, keys []string) (d driver.Driver, bucket, root string)

// keys has a flat folder of several pages, a tree, and the names on which orders and encodings differ.
func keys() []string {
	all := []string{"A/1", "A-B/2", "A.csv", "a b+c%20&<d>\"'=?#.csv", "é/ü", "u/\uE000", "u/\uFF5E/x", "u/\U0001F600/x", "u/\U0001F600a", "u/z"}
	for i := range 1200 {
		all = append(all, fmt.Sprintf("flat/%08x", uint32(i)*2654435761), fmt.Sprintf("wide/%c%04d", []rune("a\uFF5E\U0001F600")[i%3], i))
	}
	for i := range 60 {
		all = append(all, fmt.Sprintf("tree/y=%d/m=%d/%d.csv", i%3, i%4, i))
	}
	slices.Sort(all)
	return all
}

// Listing tests a driver through the lister, in every method.
func Listing(t *testing.T, store Store) {
	all := keys()
	d, bucket, root := store(t, all)
	scheme, _ := driver.Split(bucket)
	list := func(method lister.Listing, job lister.Job) (got []string, _ error) {
		l, err := lister.New(nil, lister.Options{Listing: method, Drivers: driver.Set{scheme: d}})
		if err != nil {
			return nil, err
		}
		job.Bucket, job.Root = bucket, root
		err = l.Run(t.Context(), []lister.Job{job}, func(p lister.Page) error {
			for _, o := range p.Objects {
				if got = append(got, strings.Clone(strings.TrimPrefix(o.Key, root))); !job.Folders && (o.Modified.IsZero() || o.ETag == "") {
					return fmt.Errorf("%q has no time or no ETag", o.Key)
				}
			}
			return nil
		})
		slices.Sort(got)
		return got, err
	}
	for _, method := range []lister.Listing{lister.Auto, lister.Folders, lister.Serial} {
		for _, prefix := range []string{"", "A", "A.csv/", "flat/", "flat/8", "wide/", "tree/y=1/", "u/", "a b+", "none/"} {
			want := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !strings.HasPrefix(key, prefix) })
			if got, err := list(method, lister.Job{Work: lister.Under(root + prefix)}); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, under %q: %d keys and %v, want %d", method, prefix, len(got), err, len(want))
			}
		}
	}
	if got, err := list(lister.Auto, lister.Job{Work: lister.Under(root + "tree/y=1/"), Folders: true}); err != nil || len(got) != 4 {
		t.Errorf("the folders are %q, %v; want four", got, err)
	}
	for _, key := range []string{"A/1", "a b+c%20&<d>\"'=?#.csv", "u/\U0001F600a"} {
		if got, err := list(lister.Auto, lister.Job{Work: lister.Named(root + key)}); err != nil || !slices.Equal(got, []string{key}) {
			t.Errorf("named %q: %q, %v", key, got, err)
		}
	}
	for _, key := range []string{"none", "tree", "A.csv/x"} {
		if got, err := list(lister.Auto, lister.Job{Work: lister.Named(root + key)}); !errors.Is(err, driver.NoSuchKey) {
			t.Errorf("named %q, which is no object: %q, %v", key, got, err)
		}
	}
}

// Files tests reads and conditional writes in an empty bucket. Large is a size that takes several requests to write.
func Files(t *testing.T, f driver.Files, bucket string, large int) {
	const key = "jobs/a b+c%.state"
	ctx, client := t.Context(), &http.Client{Transport: &http.Transport{DisableCompression: true}}
	defer client.CloseIdleConnections()
	write := func(data []byte, c driver.Condition) (string, error) {
		try := func(ctx context.Context, once func(context.Context, driver.Doer) error) error {
			return once(ctx, client)
		}
		return f.Write(ctx, try, bucket, key, driver.Upload{Content: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Condition: c, Mark: fmt.Sprint("M", len(data))})
	}
	read := func(p driver.Part) ([]byte, driver.Info, error) {
		body, info, err := f.Read(ctx, client, bucket, key, p)
		if err != nil {
			return nil, info, err
		}
		defer body.Close()
		data, err := io.ReadAll(body)
		return data, info, err
	}
	fails := func(what string, err error, kind driver.Kind) {
		if t.Helper(); !errors.Is(err, kind) {
			t.Errorf("%s: %v, want %q", what, err, kind)
		}
	}
	_, err := f.Stat(ctx, client, bucket, key)
	fails("stat of nothing", err, driver.NoSuchKey)
	_, _, err = read(driver.Part{})
	fails("read of nothing", err, driver.NoSuchKey)

	holds := driver.Condition{IfAbsent: true}
	for _, size := range []int{0, 100, large} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
		version, err := write(data, holds)
		if err != nil {
			t.Fatalf("write %d bytes: %v", size, err)
		}
		stale := holds
		holds = driver.Condition{IfMatch: version}
		_, err = write(slices.Concat(data, []byte{0}), stale)
		fails("a write that comes second", err, driver.Changed)
		if info, err := f.Stat(ctx, client, bucket, key); err != nil || info.Size != int64(size) || info.Version != version || info.Mark != fmt.Sprint("M", size) || info.Modified.IsZero() {
			t.Errorf("stat of %d bytes, version %q: %+v, %v", size, version, info, err)
		}
		if got, info, err := read(driver.Part{}); err != nil || !bytes.Equal(got, data) || info.Size != int64(size) || info.Version != version {
			t.Errorf("read of %d bytes: %d, %+v, %v", size, len(got), info, err)
		}
		if size > 0 {
			if got, _, err := read(driver.Part{Version: version, Offset: 7, Length: 50}); err != nil || !bytes.Equal(got, data[7:57]) {
				t.Errorf("read of a part: %d bytes, %v", len(got), err)
			}
			_, _, err = read(driver.Part{Version: stale.IfMatch, Offset: 7, Length: 50})
			fails("read of a version that is gone", err, driver.Changed)
		}
	}
	if _, err := write([]byte("x"), driver.Condition{}); err != nil {
		t.Errorf("a write with no condition: %v", err)
	}
}
