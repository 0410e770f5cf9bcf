package pipeline

import (
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/prune"
)

// A Scan is a checked dataset and options. It can be run any number of times, and no run bears on the
// next. Its methods are safe for concurrent use.
type Scan flow.Scan

// New checks d and o, and makes no request. It reports every problem at once, joined by
// [errors.Join], and each is [ErrInvalid].
//
// The client may be the caller's own, which is left as it is, or one from [NewClient]. With a nil
// client a Scan of S3 can be explained but not run.
func New(client *s3.Client, d Dataset, o Options) (*Scan, error) {
	if o.Drivers != nil {
		o.Effort.Drivers = o.Drivers
	}
	s, err := flow.New(question.Dataset(d), question.Options{
		Exclude: o.Exclude, Where: o.Where, Filter: o.Filter, Since: o.Since, Until: o.Until, Now: o.Now,
		KeepMarkers: o.KeepMarkers, Folders: o.Folders, Versions: o.Versions, AsOf: o.AsOf, Superset: o.Superset, Strict: o.Strict,
	}, flow.Settings{Client: client, Files: o.Files, From: o.From, FromComplete: o.FromComplete, Hints: o.Hints, Limit: o.Limit, Effort: o.Effort})
	return (*Scan)(s), err
}

// Objects runs the scan and yields each selected object once, in no set order. If the list is not
// complete, the last pair holds the error. Leaving the loop stops the scan, and waits until it
// has stopped.
func (s *Scan) Objects(ctx context.Context) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		pass, err := (*flow.Scan)(s).Open(ctx, flow.Whole())
		if err != nil {
			yield(Object{}, err)
			return
		}
		defer pass.Close()
		pass.Objects(ctx, nil)(yield)
	}
}

// Run sends the selected objects to pages, and closes it when every goroutine of the scan has
// ended. While nobody receives, no new request starts.
//
// Only a nil error means that the list is complete, or has reached its Limit. If listing fails,
// Run first sends what was listed, and returns a [*lister.IncompleteError]. If ctx ends, it
// returns the context's error.
func (s *Scan) Run(ctx context.Context, pages chan<- Page) error {
	pass, err := (*flow.Scan)(s).Open(ctx, flow.Whole())
	if err != nil {
		close(pages)
		return err
	}
	defer pass.Close()
	return pass.Run(ctx, pages)
}

// Report returns what the latest run has found so far. Before the first, it has the warnings that
// need no request.
func (s *Scan) Report() Report {
	if pass := (*flow.Scan)(s).Latest(); pass != nil {
		return pass.Report()
	}
	return Report{Warnings: (*flow.Scan)(s).Question().Warnings()}
}

// WhyEmpty gives the likeliest reason why the latest run selected nothing, as a phrase for
// people. It returns "" if there was no run, or it selected something. It makes no request.
func (s *Scan) WhyEmpty() string {
	if pass := (*flow.Scan)(s).Latest(); pass != nil {
		return pass.WhyEmpty()
	}
	return ""
}

// Explain describes each job of the lister: the distinct resources and keys in order, and then the
// optional ones. It makes no request.
func (s *Scan) Explain() []Explanation { return (*flow.Scan)(s).Question().Explain() }

// ExplainKey judges an object as if it existed, and makes no request. The key is an s3:// address
// in which no character is special, or a bare key in the first resource's bucket. The only error,
// which is [ErrInvalid], is a faulty address.
func (s *Scan) ExplainKey(key string) (Decision, error) {
	return (*flow.Scan)(s).Question().ExplainKey(key)
}

// An Explanation says, for people, what a scan does with one resource. It has the fields of a
// [prune.Explanation], and:
//
//	Bucket, Prefix string   // the listing prefix, or the key of one object if Pattern is empty
//	Pattern        string   // the glob below it, as a layout may supply
//	Exclusions     []string // those that apply
//	Optional       bool     // one more place where a layout's tree may be; passed over if it is denied
type Explanation = question.Explanation

// A Decision says whether a scan would select a key, and by which rule, in words for people.
type Decision = prune.Decision

// A Page is a batch of selected objects, in its field Objects. It belongs to its receiver.
type Page = record.Page

// A Source sends pages until it is done or the context ends, which every send must watch, and then
// closes the channel. Only a nil error means that the list is complete. [Scan.Run] is one, and so
// is the Run of a checkpoint or of a round of saved state.
type Source = func(ctx context.Context, pages chan<- Page) error

// A Step comes between a scan and a sink. Package job joins them, and other packages make them.
type Step = flow.Step

// A Sink is where the objects of a job end. Packages output and du make them.
type Sink = flow.Sink
