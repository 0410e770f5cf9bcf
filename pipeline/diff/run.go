package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// withB opens side B at the time of A, and commits it if use returns nil.
func (c *Comparison) withB(ctx context.Context, a *flow.Pass, terms record.Terms, checkpointPath string, use func(b *flow.Pass) error) error {
	steps := []flow.Step{c.order()}
	if checkpointPath != "" {
		steps = slices.Insert(steps, 0, checkpoint.Step(checkpointPath))
	}
	chain, err := c.sides[1].scan.Join(terms, steps...)
	if err != nil {
		return err
	}
	b, err := chain.Open(ctx, a.Question().Now)
	if err != nil {
		return c.sides[1].failure(err)
	}
	defer b.Close()
	if err := use(b); err != nil {
		return err
	}
	return b.Commit(ctx)
}

// run lists both sides at once, and calls give on the caller's goroutine.
func (c *Comparison) run(ctx context.Context, passA, passB *flow.Pass, acts bool, give func(Difference) error) error {
	c.record(Summary{})
	ctx, stop := context.WithCancel(ctx)
	g, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		_ = g.Wait() // returned below, or else it would only say that it was stopped
	}()
	a, b := &cursor{side: c.sides[0], pass: passA, batches: make(chan record.Batch)}, &cursor{side: c.sides[1], pass: passB, batches: make(chan record.Batch)}
	a.inner, b.inner = a.inside(b.side), b.inside(a.side)
	g.Go(func() error { return a.fill(ctx) })
	g.Go(func() error { return b.fill(ctx) })
	m := &merger{Comparison: c, a: a, b: b, acts: acts, give: give}
	if err := m.run(ctx); err != nil && ctx.Err() == nil {
		return err
	} else if err := cmp.Or(g.Wait(), err, errors.Join(a.gap, b.gap)); err != nil || c.Summary() != (Summary{}) {
		return err
	}
	doubt := "both sides are empty, so nothing was compared: " + passA.WhyEmpty()
	if !c.options.AllowEmpty {
		return &record.DoubtError{Why: doubt + "; if that is to be expected, give --allow-empty"}
	}
	c.record(Summary{}, doubt)
	return passA.Question().Refuse(doubt)
}

// record keeps the outcome of a run, less the warnings that are empty.
func (c *Comparison) record(s Summary, warnings ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.summary, c.warnings = s, slices.DeleteFunc(warnings, func(w string) bool { return w == "" })
}

// A merger walks both sides in step. Unless they are complete, a path that one lacks proves nothing.
type merger struct {
	*Comparison
	a, b *cursor
	acts bool // the result is a list to act on
	give func(Difference) error

	inquiry inquiry
	sum     Summary
	noA     bool   // side A is empty
	nested  string // the warning that one side lies inside the other
	newer   string // the warning about the first extra object that is newer than A's listing
}

func (m *merger) run(ctx context.Context) error {
	x, err := m.next(ctx, m.a, m.b)
	if err != nil {
		return err
	}
	y, err := m.next(ctx, m.b, m.a)
	if err != nil {
		return err
	}
	// Both listings have ended.
	if why := m.a.pass.Awaited(); why != "" && m.b.pass.Awaited() != "" && m.a.gap == nil && m.b.gap == nil && m.Report().Judged() > 0 {
		return &record.DoubtError{Why: "on both sides, " + why}
	}
	m.noA = x == nil
	m.begin()
	for _, conn := range m.inquiry.conns {
		if conn != nil {
			defer conn.Hold()()
		}
	}
	defer func() { m.record(m.sum, append(m.inquiry.warnings(), m.newer, m.nested)...) }()
	for err == nil && (x != nil || y != nil) {
		d := Difference{A: x, B: y}
		if order := comparePaths(m.a, x, m.b, y); order < 0 {
			d.B = nil
		} else if order > 0 {
			d.A = nil
		}
		if err = m.judge(ctx, d); d.A != nil && err == nil {
			x, err = m.next(ctx, m.a, m.b)
		}
		if d.B != nil && err == nil {
			y, err = m.next(ctx, m.b, m.a)
		}
	}
	if err != nil {
		return err
	}
	return m.inquiry.flush(ctx)
}

// begin makes the inquiry ready.
func (m *merger) begin() {
	m.inquiry.conns, m.inquiry.give = [2]*s3conn.Conn{m.a.conn(m.b.side), m.b.conn(m.a.side)}, m.count
	m.inquiry.reads = [2]bool{m.options.Checksum && m.a.onDisk(), m.options.Checksum && m.b.onDisk()}
	if m.options.Scan.Effort.RequestPayer {
		m.inquiry.payer = types.RequestPayerRequester
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conns = m.inquiry.conns
}

// judge takes the objects at one path.
func (m *merger) judge(ctx context.Context, d Difference) (err error) {
	selected := false
	for _, o := range [...]*pipeline.Object{d.A, d.B} {
		if o != nil {
			selected, o.Change = selected || o.Change != record.Outside, 0
		}
	}
	switch {
	case !selected, (m.a.partial || m.b.partial) && (d.A == nil || d.B == nil):
		return nil
	case d.B == nil && m.b.omits(m.a.show(d.A)), d.A == nil && m.a.omits(m.b.show(d.B)):
		return nil
	case d.A == nil && m.noA && len(m.options.Only) > 0 && !m.options.AllowEmpty:
		return &record.DoubtError{Why: "side A is empty, so all of B would be extra, and nothing missing: " + cmp.Or(m.a.pass.WhyEmpty(), m.nested) + "; if that is meant, give --allow-empty"}
	case d.B == nil:
		d.Path, d.Change = m.a.show(d.A), Missing
		if m.wants(Missing) {
			err = m.b.overlooks(d.Path)
		}
	case d.A == nil:
		d.Path, d.Change = m.b.show(d.B), Extra
		if m.wants(Extra) {
			err = cmp.Or(m.checkAge(d.B), m.a.overlooks(d.Path))
		}
	case d.A.Size != d.B.Size:
		d.Path, d.Change = m.a.show(d.A), Different
	case m.options.SizeOnly || sameETag(d.A, d.B):
		m.sum.Same++
		return nil
	default:
		d.Path, d.Change = m.a.show(d.A), Unknown
	}
	if err != nil {
		return err
	}
	return m.inquiry.add(ctx, d)
}

// next is that of c, less the objects of the other side, if that lies inside it.
func (m *merger) next(ctx context.Context, c, other *cursor) (*pipeline.Object, error) {
	for {
		switch o, err := c.next(ctx); {
		case o == nil || other.inner == "" || !strings.HasPrefix(o.Key, other.inner):
			return o, err
		case o.Change == record.Outside:
		case c.apart(other.side):
			return nil, &record.DoubtError{Why: fmt.Sprintf("%q is side %s's own object if the two endpoints are one server: then give them one name, and otherwise compare %q by itself, and --exclude %q here",
				o.URI(), other.name, other.inner, "./"+match.Quote(other.inner[len(c.prefix):])+"**")}
		case m.nested == "":
			m.nested = fmt.Sprintf("side %s lies inside the other, which is compared without %q", other.name, other.inner)
		}
	}
}

// checkAge sees to it that nobody deletes an object unawares that is extra only for being newer than A's listing.
func (m *merger) checkAge(o *pipeline.Object) error {
	if m.newer != "" || len(m.options.Only) == 0 || m.options.Scan.FromComplete {
		return nil
	}
	made, recorded := m.a.made()
	if made.IsZero() || !o.Modified.After(made) {
		return nil
	}
	why := fmt.Sprintf("some extra objects, such as %q, are newer than A's listing of %s, and A may have them by now", o.URI(), made.UTC().Format(time.RFC3339))
	if m.acts && !recorded {
		return &record.DoubtError{Why: why + ": list A itself, or if they are meant, give --from-complete"}
	}
	m.newer = why
	return m.a.pass.Question().Refuse(why)
}

func (c *Comparison) wants(change Change) bool {
	return len(c.options.Only) == 0 || slices.Contains(c.options.Only, change)
}

func (m *merger) count(d Difference) error {
	if d.Change == same {
		m.sum.Same++
		return nil
	}
	if *m.sum.of(d.Change)++; !m.wants(d.Change) {
		return nil
	}
	return m.give(d)
}

// comparePaths puts the end of a side, which is nil, after every path.
func comparePaths(a *cursor, x *pipeline.Object, b *cursor, y *pipeline.Object) int {
	switch {
	case x == nil:
		return 1
	case y == nil:
		return -1
	}
	p, q := a.pathOf(x), b.pathOf(y)
	return cmp.Or(cmp.Compare(p.first, q.first), strings.Compare(p.rest, q.rest))
}
