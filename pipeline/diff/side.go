package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/prune"
)

type side struct {
	name   string
	scan   *flow.Scan
	prefix string
}

// terms adds those of a comparison, for either side, to those of its list's format.
func (c *Comparison) terms(list record.Terms) record.Terms {
	terms := list.Refusing(record.Folders, "a comparison is of objects: leave out folders").
		Refusing(record.Limited, "a limit would make objects seem to be missing: leave it out, and narrow the pattern").
		Refusing(record.Compared, "a comparison is of all that there is now: leave out the state")
	terms.Who, terms.Needs, terms.Asks = "a comparison", pipeline.FieldSize, record.Demand{Outside: true, Absences: true, Paired: true}
	if c.options.Scan.Versions {
		terms.Faults = append(terms.Faults, errors.New("a comparison is of one version of each key: leave out versions, or give as-of"))
	}
	if !c.options.SizeOnly {
		terms.Who, terms.Needs = "a comparison that is not by size only", terms.Needs|pipeline.FieldETag
	}
	return terms
}

func (c *Comparison) order() flow.Step { return flow.Sort{TempDir: c.options.TempDir} }

func (c *Comparison) newSide(name string, s Side) (side, error) {
	d, options := c.options.Dataset, c.options.Scan
	d.Resources, d.Keys, d.Exclusions, options.From = []string{s.Resource}, nil, append([]string{}, d.Exclusions...), s.From
	if s.Drivers != nil {
		options.Drivers = s.Drivers
	}
	if name == "B" {
		options.AsOf = ""
	}
	scan, err := pipeline.New(s.Client, d.WholeFolders(), options)
	if err != nil {
		return side{}, err
	}
	src := (*flow.Scan)(scan).Question().Sources[0]
	if src.Named() {
		return side{}, refusal.Errorf("%q names one object, and a comparison is of what is below two folders: for a folder, write %q", s.Resource, s.Resource+"/**")
	}
	made := side{name, (*flow.Scan)(scan), src.Prefix}
	if _, err := made.scan.Join(c.terms(record.Terms{})); err != nil && s.From != nil {
		return side{}, made.failure(err)
	} else if err != nil {
		return side{}, err
	}
	return made, nil
}

// checkGlobs refuses patterns by which a path could be missing or extra only because one side never looked for it.
func (c *Comparison) checkGlobs() error {
	for i, change := range []Change{Missing, Extra} {
		has, lacks := c.sides[i].scan.Question().Sources[0], c.sides[1-i].scan.Question().Sources[0]
		if !c.wants(change) || has.Glob() == lacks.Glob() {
			continue
		}
		sets := []match.Rooted{{Matcher: match.NewMatcher(has.Pattern)}, {Matcher: match.NewMatcher(lacks.Pattern)}}
		if path, settled := match.Search(sets, func(m []bool) bool { return !m[1] }); path != "" || !settled {
			return refusal.Errorf("side %s is only what %q matches, so other paths would be called %s unseen: give both sides one pattern, as in %s",
				c.sides[1-i].name, lacks.Glob(), change, text.ShellWords(c.sides[0].with(lacks.Glob()), c.sides[1].with(lacks.Glob())))
		}
	}
	return nil
}

// with returns the side's folder with a glob.
func (s side) with(glob string) string { return match.JoinURI(s.bucket(), match.Quote(s.prefix)+glob) }

func (s side) bucket() string { return s.scan.Question().Sources[0].Bucket }

// past reports whether the side's objects are the versions of some time.
func (s side) past() bool {
	return s.scan.Question().AsOf != "" || record.AboutOf(s.scan.Settings().From).Past
}

// inside returns the side's prefix as the other spells it, if it is below the other's, and otherwise "".
func (s side) inside(other side) string {
	if below, ok := strings.CutPrefix(s.place(), other.place()); ok && below != "" {
		return other.prefix + below
	}
	return ""
}

// apart reports whether the sides' servers have different names. They may be one server all the same.
func (s side) apart(other side) bool {
	a, b := s.scan.Settings().Client, other.scan.Settings().Client
	return match.InS3(s.bucket()) && a != nil && b != nil && blob.Server(a) != blob.Server(b)
}

func (s side) place() string { return s.scan.Canonical(match.JoinURI(s.bucket(), s.prefix)) }

// failure names the side in its error.
func (s side) failure(err error) error { return fmt.Errorf("side %s: %w", s.name, err) }

// A path is where a key lies in its side. A layout also finds keys beside the listing prefix, which
// lack its final slash, as logs2024/ does for logs/.
type path struct {
	// first is the byte in that slash's place, and rest what follows.
	first byte
	rest  string
}

func (s side) pathOf(o *pipeline.Object) path {
	if s.prefix == "" {
		return path{'/', o.Key}
	}
	return path{o.Key[len(s.prefix)-1], o.Key[len(s.prefix):]}
}

// show returns a key as a path from the listing prefix.
func (s side) show(o *pipeline.Object) string {
	if below, ok := strings.CutPrefix(o.Key, s.prefix); ok {
		return below
	}
	return "../" + o.Key[len(keypath.Folder(s.prefix[:len(s.prefix)-1])):]
}

// A cursor gives the sorted objects of a side one by one.
type cursor struct {
	side
	pass    *flow.Pass
	batches chan record.Batch
	objects []pipeline.Object
	inner   string // where it lies in the other side, if it does
	partial bool   // its listing has failed
	gap     error  // why; set before batches is closed

	judge *prune.Judge // of the paths that it lacks; made when first needed
}

// fill runs the pass. A failure that the user asked to go on from is kept as the gap.
func (c *cursor) fill(ctx context.Context) error {
	pass := c.pass
	err := pass.Each(ctx, func(b record.Batch) error {
		if b.Partial && !pass.KeepsGoing {
			return flow.Enough
		}
		return flow.Send(ctx, c.batches, b)
	})
	if err != nil && (!pass.KeepsGoing || !errors.As(err, new(*lister.IncompleteError))) {
		return c.failure(err)
	} else if err != nil {
		c.gap = c.failure(err)
	}
	close(c.batches)
	return nil
}

// next returns nil at the end. The context ends if either side fails.
func (c *cursor) next(ctx context.Context) (*pipeline.Object, error) {
	for len(c.objects) == 0 {
		select {
		case b, more := <-c.batches:
			if !more {
				c.partial = c.gap != nil
				return nil, nil
			}
			c.objects, c.partial = b.Objects, b.Partial
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	o := &c.objects[0]
	c.objects = c.objects[1:]
	return o, nil
}

// overlooks returns a doubt if the side may have a path, which it did not give and the other side did.
func (c *cursor) overlooks(path string) error {
	if err := c.pass.Overlooks(c.bucket(), c.prefix+path); err != nil {
		return c.failure(err)
	}
	if q := c.pass.Question(); !q.Plan.Idle() && !strings.HasPrefix(path, "../") {
		if c.judge == nil {
			tests := q.NewSelector().For(0)
			c.judge = tests.Judge()
		}
		if !c.judge.WhyKey(c.prefix + path).Kept {
			return c.failure(&record.DoubtError{Why: fmt.Sprintf("the filter rules out %q and keeps that path on the other side, so it was not looked for here: "+
				"test only what lies below both folders", match.JoinURI(c.bucket(), c.prefix+path))})
		}
	}
	return nil
}

// omits reports whether the side has one of the job's own files at a path, which is then not compared.
func (c *cursor) omits(path string) bool { return c.pass.Question().Omits(c.bucket(), c.prefix+path) }

// made returns the time of a saved listing, and whether it has recorded that itself. It is zero for a bucket.
func (s side) made() (_ time.Time, recorded bool) {
	about := record.AboutOf(s.scan.Settings().From)
	return cmp.Or(about.Made, about.Written), about.Coverage != nil && !about.Coverage.Unsure
}

// conn returns the way to ask about the side's objects, or nil. A saved listing's server is asked only if the
// other side has been listed from it.
func (s side) conn(other side) *s3conn.Conn {
	own, e := s.scan.Settings(), s.scan.Settings().Effort
	if o := other.scan.Settings(); !match.InS3(s.bucket()) || own.From != nil && (o.From != nil || o.Client != own.Client || !match.InS3(other.bucket())) {
		return nil
	}
	if e.MaxRequests > 0 { // what the listing has left, which two sides may have to share
		left := e.MaxRequests - s.scan.Latest().Report().Requests
		if own.From != nil || other.scan.Settings().From != nil {
			left = (left - other.scan.Latest().Report().Requests) / 2
		}
		if e.MaxRequests = left; left <= 0 {
			return nil
		}
	}
	return s3conn.New(own.Client, s3conn.Options{
		Concurrency: e.Concurrency, MaxRPS: e.MaxRPS, MaxRequests: e.MaxRequests, RequestTimeout: e.RequestTimeout, RetryFor: e.RetryFor, Logger: e.Logger,
	})
}
