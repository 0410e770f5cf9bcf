package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Ready is the step that gives an object only if its own folder holds a marker of this name. It never
// gives the marker.
type Ready string

// Terms implements [Step].
func (r Ready) Terms() record.Terms {
	terms := record.Terms{Adds: record.Sorted, Not: map[record.Trait]string{
		record.Versions: "--ready goes by the markers that are there now: leave it out, or --versions and --as-of",
		record.Folders:  fmt.Sprintf("--ready is for files: for the folders that are ready, list their markers, as in 's3://bucket/*/%s'", string(r)),
	}}
	if strings.ContainsAny(string(r), "/*?") {
		terms.Faults = []error{fmt.Errorf("--ready takes the exact name of a file, such as _SUCCESS, and %q is none", string(r))}
	}
	return terms
}

// Open implements [Step]. The sort sees to it that the listing has ended, and has passed what markers it can.
func (r Ready) Open(ctx context.Context, in Input, d record.Demand) (Stream, error) {
	d.Marker, d.Limit = string(r), 0
	stream, err := Sort{}.Open(ctx, in, d)
	if err != nil {
		return nil, err
	}
	return &readying{Stream: stream, marker: string(r), passesOn: d.Outside}, nil
}

type readying struct {
	Stream
	marker   string
	passesOn bool // the objects that wait, as Waiting

	mu      sync.Mutex
	dropped record.Sum
	waiting int64
	first   string // of the folders that wait
}

func (r *readying) Each(ctx context.Context, take func(record.Batch) error) error {
	return r.Stream.Each(ctx, func(b record.Batch) error {
		for rest := b.Objects; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Bucket == rest[0].Bucket {
				n++
			}
			if err := r.judge(ctx, rest[:n]); err != nil {
				return err
			}
			rest = rest[n:]
		}
		if !r.passesOn {
			b.Objects = slices.DeleteFunc(b.Objects, func(o record.Object) bool { return o.Change != 0 })
		}
		return take(b)
	})
}

// judge takes objects of one bucket.
func (r *readying) judge(ctx context.Context, objects []record.Object) error {
	folders := make([]string, len(objects))
	for i := range objects {
		folders[i] = keypath.Folder(objects[i].Key)
	}
	slices.Sort(folders)
	unmarked, err := r.Unmarked(ctx, objects[0].Bucket, slices.Compact(folders))
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range objects {
		o := &objects[i]
		folder := keypath.Folder(o.Key)
		_, waits := slices.BinarySearch(unmarked, folder)
		if o.Change != 0 || !waits && o.Key[len(folder):] != r.marker {
			continue
		}
		if r.dropped, o.Change = record.Plus(r.dropped, record.SumOf(objects[i:i+1])), record.Outside; !waits {
			continue
		}
		if r.waiting, o.Change = r.waiting+1, record.Waiting; r.first == "" {
			r.first = match.JoinURI(o.Bucket, folder)
		}
	}
	return err
}

func (r *readying) waits() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == 0 {
		return ""
	}
	return fmt.Sprintf("files wait for %s: %s in all, the first in %q", r.marker, humanize.Comma(r.waiting), r.first)
}

func (r *readying) Report() record.Report {
	report := r.Stream.Report()
	if note := r.waits(); note != "" {
		report.Notes = append(slices.Clip(report.Notes), note)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	report.Sum = record.Minus(report.Sum, r.dropped)
	return report
}

func (r *readying) WhyEmpty() string {
	if why := r.Stream.WhyEmpty(); why != "" || r.Report().Objects > 0 {
		return why
	} else if why := r.waits(); why != "" {
		return why
	}
	return "it found only the marker " + r.marker
}

func (r *readying) Coverage() record.Coverage {
	c := r.Stream.Coverage()
	if r.waits() != "" {
		c.Only = "the folders that had " + r.marker
	}
	c.Exclusions = append(c.Exclusions, "**/"+match.Quote(r.marker))
	return c
}
