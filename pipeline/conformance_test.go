package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// This file is the suite that every server must pass. The servers are in conformance_fake_test.go
// and conformance_real_test.go.

// A scanned is what one scan gave.
type scanned struct {
	keys     []string
	stats    pipeline.Stats
	warnings []string
	err      error
}

func scanToEnd(ctx context.Context, client *s3.Client, d pipeline.Dataset, effort lister.Options) (s scanned) {
	scan, err := pipeline.New(client, d, pipeline.Options{KeepMarkers: true, Effort: effort})
	if err != nil {
		return scanned{err: err}
	}
	for object, err := range scan.Objects(ctx) {
		if s.err = err; err == nil {
			s.keys = append(s.keys, object.Key)
		}
	}
	s.stats, s.warnings = scan.Report().Stats, scan.Report().Warnings
	return s
}

// A promise is what a scan owes: each wanted key once, each optional one at most once, and no
// other. If it may fail, it can give fewer, and must then say that the list is not complete.
type promise struct {
	want, optional []string
	mayFail        bool
}

// brokenBy returns how s breaks the promise, or nil.
func (p promise) brokenBy(s scanned) error {
	if _, incomplete := errors.AsType[*lister.IncompleteError](s.err); s.err != nil && (!incomplete || !p.mayFail) {
		return fmt.Errorf("failed: %w", s.err)
	}
	times := map[string]int{}
	var repeated, lost []string
	for _, key := range s.keys {
		if times[key]++; times[key] == 2 {
			repeated = append(repeated, key)
		}
	}
	for _, key := range p.want {
		if times[key] == 0 && s.err == nil {
			lost = append(lost, key)
		}
	}
	for _, key := range slices.Concat(p.want, p.optional) {
		delete(times, key)
	}
	stray := slices.DeleteFunc(slices.Clone(s.keys), func(key string) bool { return times[key] == 0 })

	var errs []error
	for what, keys := range map[string][]string{"lost with no error": lost, "repeated": repeated, "not selected": stray} {
		if len(keys) > 0 {
			errs = append(errs, fmt.Errorf("%d keys %s, such as %q", len(keys), what, keys[:min(3, len(keys))]))
		}
	}
	return errors.Join(errs...)
}

func keysWhere(keys fakes3.Keys, keep func(string) bool) (list []string) {
	for i := range keys.Len() {
		if key := keys.Key(i); keep(key) {
			list = append(list, key)
		}
	}
	return list
}

// conformanceKeys returns the suite's bucket for a server with pages of the given size. Every key
// is one that a server on a file system can hold.
func conformanceKeys(page int) fakes3.Keys {
	keys := []string{"odd/a 1", "odd/a+3", "odd/100%", "odd/a%20b", "odd/café", "odd/文/k=v&w", "p/a.txt", "p/z"}
	for _, folder := range []string{"a-b", "a.b", "a", "b"} {
		for i := range page * 23 / 10 {
			keys = append(keys, fmt.Sprintf("p/%s/%04d", folder, i))
		}
	}
	return fakes3.Join(
		fakes3.CloudTrail(fakes3.Logs{Days: page/20 + 1, Files: 20}),
		fakes3.Flat("flat/", 4*page), fakes3.Sorted(keys...), fakes3.Users(page/2))
}

var conformanceCases = []struct{ glob, exclusion, selects string }{
	{"**", "", `.*`},
	{"p/**", "", `p/.*`},
	{"p/**", "a.b/**", `p/(a/|a-b/|b/|a\.txt|z).*`},
	{"p/a*/*", "", `p/a.*/.*`},
	{"p/a*/**", "", `p/a.*`},
	{"p/{a,b}/*", "", `p/[ab]/.*`},
	{"p/*/*5", "", `p/.*/.*5`},
	{"p/*", "", `p/[^/]*`},
	{"p/a.txt", "", `p/a\.txt`},
	{"p/{a.txt,none,z}", "", `p/(a\.txt|z)`},
	{"flat/*", "", `flat/.*`},
	{"flat/[1-9a]*", "", `flat/[1-9a].*`},
	{"AWSLogs/**", "", `AWSLogs/.*`},
	{"AWSLogs/*/CloudTrail*/*/2024/03/01/*.gz", "", `AWSLogs/.*/2024/03/01/.*`},
	{"users/*/profile.json", "", `users/.*/profile\.json`},
	{"odd/**", "", `odd/.*`},
	{"none/**", "", `none/.*`},
}

// conform scans a bucket that holds keys, with every case and each of the efforts.
func conform(t *testing.T, client *s3.Client, bucket string, keys fakes3.Keys, mayFail bool, efforts ...lister.Options) {
	t.Helper()
	for _, c := range conformanceCases {
		d := pipeline.Dataset{Resources: []string{"s3://" + bucket + "/" + c.glob}, Exclusions: []string{}}
		if c.exclusion != "" {
			d.Exclusions = []string{c.exclusion}
		}
		p := promise{want: keysWhere(keys, regexp.MustCompile("^(?:"+c.selects+")$").MatchString), mayFail: mayFail}
		for _, effort := range efforts {
			if err := p.brokenBy(scanToEnd(t.Context(), client, d, effort)); err != nil {
				t.Errorf("%s less %q, concurrency %d, listing %q: %v", c.glob, c.exclusion, effort.Concurrency, effort.Listing, err)
			}
		}
	}
}

// safeEfforts holds the efforts that must be safe on any server.
var safeEfforts = []lister.Options{{}, {Concurrency: 1}, {Concurrency: 4}, {Listing: lister.Folders}, {Listing: lister.Serial}}
