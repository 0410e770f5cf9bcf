// Package describe samples a bucket and says what datasets it holds, each with a command that selects it.
//
// A sampler chooses the requests, package infer guesses the datasets from the keys, and each command is then
// put to the sample with the code that a scan selects by.
package describe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// DefaultRequests is the most requests of a description, unless Effort.MaxRequests gives another number.
const DefaultRequests = 200

// A Kind says how a dataset is arranged.
type Kind string

// The kinds of dataset.
const (
	Hive        Kind = "hive"
	Logs        Kind = "logs" // a built-in layout
	DateFolders Kind = "date-folders"
	DateNames   Kind = "date-names"
	Delta       Kind = "delta"
	Iceberg     Kind = "iceberg"
	Hudi        Kind = "hudi"
	Plain       Kind = "plain"
)

// An Accuracy says how far a dataset's sums can be relied on.
type Accuracy string

// The accuracies. AtLeast is for sums of what was seen, where an estimate could be far out.
const (
	Exact    Accuracy = "exact"
	Estimate Accuracy = "estimate"
	AtLeast  Accuracy = "at-least"
)

// A Dataset is objects of one shape.
type Dataset struct {
	Root string `json:"root"` // the address of a folder
	Kind Kind   `json:"kind"`
	// Args are the arguments of the scan that selects it. They are empty if none was found to pass the check.
	Args []string `json:"args"`
	// MonthFirst is the other Args, where the sample cannot tell the day from the month. Args has the day first.
	MonthFirst []string `json:"month_first_args,omitempty"`
	// OtherDate is the Args that go by the second date, where the keys have two.
	OtherDate []string `json:"other_date_args,omitempty"`
	// Notes say, for people, what was chosen or guessed about the time.
	Notes  []string `json:"notes,omitempty"`
	Layout string   `json:"layout,omitempty"`
	// First and Last are where the earliest and the latest period that were seen start. They are zero unless Args takes --since.
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	PathKeys []PathKey `json:"path_keys,omitempty"`
	Types    []string  `json:"types,omitempty"` // extensions, the commonest first
	Objects  int64     `json:"objects"`
	Bytes    int64     `json:"bytes"` // zero if a saved listing has no sizes
	Accuracy Accuracy  `json:"accuracy"`
	Seen     int64     `json:"objects_seen"`
	Example  string    `json:"example,omitempty"` // a key
}

// A PathKey has a few of the values that were seen.
type PathKey struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	More   bool     `json:"more"` // others were seen
}

// A Report is what was found, and what was not seen.
type Report struct {
	Datasets []Dataset // by root
	Requests int64
	// Seen counts objects. Of those, Hidden are left out by the default exclusions, and Stray are in no dataset.
	Seen, Hidden, Stray int64
	// Skipped counts the folders that were not entered, and Partial those whose own entries were not all listed.
	Skipped, Partial int
	// Unknown has the addresses of the skipped folders that nothing like was seen of, and Denied of those that may not be listed.
	Unknown, Denied []string
	Warnings        []string
}

// Run describes what is below the address of a bucket or folder. Of the options it takes Effort, Drivers, From
// and Now. A saved listing is read twice, and its sums are exact. If there is no object, the error is [pipeline.ErrEmpty].
func Run(ctx context.Context, client *s3.Client, address string, o pipeline.Options) (*Report, error) {
	r, err := match.ParseResource(strings.TrimSuffix(address, "**"))
	if err != nil {
		return nil, refusal.Of(err)
	}
	if r.Pattern != nil {
		return nil, refusal.Errorf("describe takes a bucket or a folder, and %q is a pattern: write %q", address, match.JoinURI(r.Bucket, r.Prefix))
	} else if r.Prefix != keypath.Folder(r.Prefix) {
		r.Prefix += "/"
	}
	at := place{r.Bucket, r.Prefix, cmp.Or(o.Now, time.Now()), question.DefaultMatcher()}
	if o.From == nil {
		o.Effort.MaxRequests = cmp.Or(o.Effort.MaxRequests, DefaultRequests)
	}
	scan, err := pipeline.New(client, pipeline.Dataset{Resources: []string{at.glob(at.root) + "**"}, Exclusions: []string{}},
		pipeline.Options{Effort: o.Effort, Drivers: o.Drivers, From: o.From, FromComplete: o.FromComplete, Now: o.Now})
	if err != nil {
		return nil, err
	}
	report := &Report{}
	var found *catalog
	if o.From != nil {
		found, err = at.readSaved(ctx, scan, report)
	} else {
		found, err = at.sampleStore(ctx, client, (*flow.Scan)(scan).Settings().Effort, report)
	}
	if err != nil {
		return nil, err
	}
	for _, e := range found.entries {
		report.Datasets = append(report.Datasets, e.finish())
	}
	slices.SortStableFunc(report.Datasets, func(a, b Dataset) int { return strings.Compare(a.Root, b.Root) })
	if report.Seen+int64(report.Skipped+report.Partial+len(report.Denied)+len(report.Datasets)) == 0 {
		return nil, fmt.Errorf("%w: there is nothing below %q", pipeline.ErrEmpty, at.address(at.root))
	}
	return report, nil
}

// A place is the folder that is described, and when.
type place struct {
	bucket, root string
	now          time.Time
	hidden       *match.Matcher // the default exclusions
}

func (p place) address(key string) string { return match.JoinURI(p.bucket, key) }
func (p place) glob(key string) string    { return match.JoinURI(p.bucket, match.Quote(key)) }

func (p place) sampleStore(ctx context.Context, client *s3.Client, effort lister.Options, report *Report) (*catalog, error) {
	l, err := lister.New(client, effort)
	if err != nil {
		return nil, refusal.Of(err)
	}
	defer l.Conn().Hold()()
	s := &sampler{place: p, lister: l, budget: effort.MaxRequests, top: newFolder(p.root), picks: map[string]int{}, large: map[string]bool{}}
	if err := s.run(ctx); err != nil {
		return nil, fmt.Errorf("list %q: %w", p.address(p.root), err)
	}
	report.Requests = l.Stats().Requests
	found := p.catalog(s.top.keys())
	s.estimate(found, report)
	return found, nil
}
