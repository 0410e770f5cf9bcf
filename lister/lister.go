package lister

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Lister lists with one client and one set of options. Its methods are safe for concurrent
// use; the limits in its options apply to all its runs together.
type Lister struct {
	conn    *s3conn.Conn
	opts    Options
	buckets sync.Map // each *store.Bucket whose traits are known, by its name

	listed, skipped atomic.Int64

	mu       sync.Mutex
	warnings []string
}

// A Job is some work in one bucket.
type Job struct {
	// Bucket is a bucket's name or an access point's ARN. For another store than S3, see package driver.
	Bucket string
	// Root is the folder that the user has named. Below it, a link to a folder is not followed.
	// Empty means the top of the bucket.
	Root string
	// Unfollowed, if set, is told of each such link that the Guide does not rule out, perhaps twice.
	Unfollowed func(key string)
	// Wants, if set, reports whether a file of that key would matter. If not, a link whose target cannot be read is no failure.
	Wants func(key string) bool
	// Bare says that only keys are needed. A store to which sizes and times are extra work leaves them out.
	Bare bool
	// Guide says which keys can matter. Nil means all.
	Guide Guide
	// Work is what to list: [Under], [Named], a [Piece], or what a [Position] has left.
	Work Work
	// Folders delivers, in place of objects, each folder below the prefix that is not Dead, as an
	// Object with only a Key, which ends in "/". A folder that is Exact is not entered.
	Folders bool
	// Versions delivers every version and delete marker of each key, newest first, as an Object with
	// a [Version]. It is not for a job that wants Folders.
	Versions bool
	// Restores asks the server for each object's [Restore].
	Restores bool
	// Hints holds keys of an earlier listing, in byte order and about a page apart. The run then
	// starts at full width. Wrong hints cost requests, and never a key.
	Hints []string
	// Walks are those of an earlier run's last [Page]. Their levels are asked for at once, and not one after
	// another. Wrong ones cost requests too. They are for Work that is [Under] a prefix, and has no limit on requests.
	Walks Walks
}

// Stats counts what a Lister has done, over all its runs.
type Stats struct {
	Requests       int64 // every try of every request
	Heads          int64 // those that were HeadObject
	Retries        int64 // those that repeated a failed or slow one
	Throttled      int64 // those that the server answered with "slow down"
	Listed         int64 // entries received, wanted or not
	FoldersSkipped int64 // dead folders passed over, not counting those never seen
}

// New returns a Lister. It does not change the client: retries, timeouts, the region and the
// size of the connection pool are set call by call. With Drivers, it may be nil.
func New(client *s3.Client, opts Options) (*Lister, error) {
	if client == nil && len(opts.Drivers) == 0 {
		return nil, errors.New("there is no S3 client to list with")
	}
	return newLister(opts, func(limits s3conn.Options) *s3conn.Conn { return s3conn.New(client, limits) })
}

func newLister(opts Options, connect func(s3conn.Options) *s3conn.Conn) (*Lister, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	conn := connect(s3conn.Options{
		Concurrency: opts.Concurrency, MaxRPS: opts.MaxRPS, MaxRequests: opts.MaxRequests,
		RequestTimeout: opts.RequestTimeout, RetryFor: opts.RetryFor, Logger: opts.Logger,
	})
	return &Lister{conn: conn, opts: opts}, nil
}

// With returns a Lister whose limits, counts and warnings start afresh. It shares l's connections,
// and what l has learnt of the regions and of the concurrency that the server bears.
func (l *Lister) With(opts Options) (*Lister, error) { return newLister(opts, l.conn.With) }

// Conn returns the Lister's way to S3. Other requests made through it count against its limits.
func (l *Lister) Conn() *s3conn.Conn { return l.conn }

// Run lists the jobs and calls deliver with each page, on the calling goroutine. While deliver
// blocks no request starts. Run returns once all its goroutines have ended, with nil, the error
// of deliver or of the context, or an [*IncompleteError].
//
// The first failure ends the run, unless it is a missing [Named] object or KeepGoing is set.
func (l *Lister) Run(ctx context.Context, jobs []Job, deliver func(Page) error) error {
	for _, job := range jobs {
		for _, u := range job.Work.Units {
			if err := u.Validate(); err != nil {
				return err
			}
		}
	}
	r := l.newRun(jobs, deliver)
	if err := r.drive(ctx); err != nil {
		return err
	}
	return r.finish(jobs)
}

// Stats returns the counts so far.
func (l *Lister) Stats() Stats {
	c := l.conn.Counts()
	return Stats{
		Requests: c.Requests, Heads: c.Heads, Retries: c.Retries, Throttled: c.Throttled,
		Listed: l.listed.Load(), FoldersSkipped: l.skipped.Load(),
	}
}

// Warnings returns what the user should know so far, such as that a server has to be listed in a
// slower way. Each comes once, and later calls only add to the list.
func (l *Lister) Warnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.warnings)
}

func (l *Lister) warn(warning string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.warnings, warning) {
		l.warnings = append(l.warnings, warning)
	}
}
