package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// saveEvery leaves the other half of a second for the requests in flight and the disk.
const saveEvery = 500 * time.Millisecond

const journalSuffix = ".journal"

var kind = sealed.Kind[header]{Name: "checkpoint", Version: 1, Afresh: "start again"}

// A header is all that a checkpoint file holds.
type header struct {
	sealed.Owner
	Now       time.Time `json:"now"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Endpoint is the server of the first attempt. The first release did not record it.
	Endpoint string `json:"endpoint,omitempty"`
	// Basis and Unlisted are those of the Demand and of the Report.
	Basis    string   `json:"basis,omitempty"`
	Unlisted []string `json:"unlisted,omitempty"`
	// Checked says that it moved only once the question had been checked, which the releases did not see to.
	Checked bool `json:"checked,omitempty"`
	// Done is what has been listed and will not be listed again.
	Done record.Sum `json:"done"`
	// Journal is nil if the consumer keeps what it is given.
	Journal *extent `json:"journal,omitempty"`
	// Outputs are the regular files in which the consumer keeps that.
	Outputs []output `json:"outputs,omitempty"`
	// Dropped holds the units whose pages in the journal are void, as they are listed again.
	Dropped []uint64      `json:"dropped,omitempty"`
	Work    []lister.Work `json:"work"`
}

// Step is the checkpoint at path as a step of a job. It keeps a journal unless the sink can tell what
// has arrived.
func Step(path string) pipeline.Step { return step(path) }

type step string

func (path step) Terms() record.Terms {
	target, _ := blob.Target(string(path)) // Open reports a loop of links
	return record.Terms{
		Adds:   record.Resumes,
		Faults: []error{kind.CheckLocal(string(path))},
		Not:    map[record.Trait]string{record.Saved: "a saved listing is quick to read again, and has no place to resume from: leave out --checkpoint or --from"},
		Writes: []record.File{{Role: "the checkpoint", Name: string(path)}, {Role: "the checkpoint's journal", Name: target + journalSuffix}},
	}
}

func (path step) Open(ctx context.Context, in flow.Input, d record.Demand) (_ flow.Stream, err error) {
	a := &attempt{path: string(path), receiver: d.Receiver}
	if a.unlock, err = kind.Lock(a.path); err != nil {
		return nil, err
	}
	if err = a.load(ctx, in.Scan.Question(), cmp.Or(in.Scan.Store(), blob.Server(in.Scan.Settings().Client)), d); err == nil {
		d.Now, d.NotBefore, d.Receiver = a.start.Now, a.start.NotBefore, nil
		d.Checked, d.Exclusions = a.start.Checked, a.former
		d.PositionEvery = cmp.Or(in.Scan.Settings().Effort.PositionEvery, saveEvery)
		for job, work := range a.start.Work {
			d.Shares = append(d.Shares, record.Share{Job: job, Work: work})
		}
		a.Stream, err = in.Open(ctx, d)
	}
	if err != nil {
		a.unlock()
		return nil, err
	}
	a.saver = newSaver(a.save, a.receiver)
	return a, nil
}

// load settles where the attempt starts, and changes nothing.
func (a *attempt) load(ctx context.Context, q *question.Question, server string, d record.Demand) error {
	a.start = header{Owner: sealed.OwnerOf(q), Now: cmp.Or(d.Now, q.Now).UTC(), NotBefore: d.NotBefore, Endpoint: server, Basis: d.Basis, Checked: true}
	for _, share := range q.Start() {
		a.start.Work = append(a.start.Work, share.Work)
	}
	stored, err := kind.Open(ctx, blob.Store{}, a.path, "")
	if err != nil {
		return err
	}
	if stored != nil {
		_ = stored.Close() // nothing was written
		ours := a.start.Owner
		if stored.Header.Fingerprint != ours.Fingerprint && !stored.Header.Checked {
			// It ends under the exclusions that it began with, so that its list is of one piece.
			if a.former = q.Former(stored.Header.Fingerprint); a.former != nil {
				ours = stored.Header.Owner
			}
		}
		if err := cmp.Or(kind.CheckOwner(a.path, stored.Header.Owner, ours), a.checkFits(&stored.Header, q)); err != nil {
			return err
		}
		// On another basis, what it was begun for has been committed since. And a job with a state whose load has
		// failed must see what has been mended meanwhile.
		listed := !slices.ContainsFunc(stored.Header.Work, func(w lister.Work) bool { return len(w.Units) > 0 })
		if stored.Header.Basis == d.Basis && (d.Basis == "" || !listed) {
			if err := a.resume(stored.Header); err != nil {
				return err
			}
		}
	}
	if !a.resumed {
		a.former = nil
	}
	if a.target, err = blob.Target(a.path); err == nil && a.receiver == nil {
		a.journal, err = checkJournal(a.target+journalSuffix, a.start.Journal)
	}
	if err != nil {
		return kind.Refuse(a.path, err)
	}
	return nil
}

// resume starts the attempt from stored, unless what that has passed is lost.
func (a *attempt) resume(stored header) error {
	if stored.Endpoint = cmp.Or(stored.Endpoint, a.start.Endpoint); stored.Endpoint != a.start.Endpoint {
		return kind.Refuse(a.path, fmt.Errorf("it was begun against %s, and this run asks %s: go on against the first, or delete it to %s", stored.Endpoint, a.start.Endpoint, kind.Afresh))
	}
	for _, o := range stored.Outputs {
		if !o.intact(a.receiver.File()) {
			a.start.Now, a.start.NotBefore = stored.Now, stored.NotBefore
			a.warning = fmt.Sprintf("the listing starts again, since %s no longer holds what the checkpoint %q had passed: to resume, append with >> in place of >", o, a.path)
			return nil
		}
	}
	a.start, a.resumed = stored, true
	return nil
}

// checkFits refuses a change of consumer: a new list would lack what an old stream was sent.
func (a *attempt) checkFits(stored *header, q *question.Question) error {
	var why string
	switch journaled, jobs := stored.Journal != nil, len(stored.Work); {
	case jobs != len(q.Sources) && jobs != len(q.Asked()): // the first release had no optional jobs
		why = fmt.Sprintf("it is of another scan: it has %d jobs, and this one has %d", jobs, len(q.Sources))
	case stored.Basis == "" && a.start.Basis != "":
		why = "it was begun without a state, and cannot go on with one"
	case stored.Basis != "" && a.start.Basis == "":
		why = "it was begun with a state, and cannot go on without"
	case journaled && a.receiver != nil:
		why = "it was made for a whole list, such as a file, and cannot go on into a stream"
	case !journaled && a.receiver == nil:
		why = "its objects so far went into a stream, such as standard output, so it cannot give a whole list"
	default:
		return nil
	}
	return kind.Refuse(a.path, kind.Unusable(why))
}
