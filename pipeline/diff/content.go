package diff

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/fanout"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

const (
	// mostPairs is how many a run asks about, with a HeadObject or two each. Under KMS every pair has two plain ETags.
	mostPairs = 1000
	// pairsAtOnce are asked about side by side.
	pairsAtOnce = 32
)

// etagOf is "" for an object that has none to go by.
func etagOf(o *pipeline.Object) string { return string(record.AppendETag(nil, o.ETag)) }

// sameETag reports whether the ETags prove one content. Outside S3, one that is no hash can only
// show that an object is as it was.
func sameETag(a, b *pipeline.Object) bool {
	if (!match.InS3(a.Bucket) || !match.InS3(b.Bucket)) && !plain(a) && (a.Bucket != b.Bucket || a.Key != b.Key) {
		return false
	}
	if a.ETag == b.ETag && a.ETag != "" && a.ETag[0] != '0' { // nearly all
		return true
	}
	return etagOf(a) != "" && etagOf(a) == etagOf(b)
}

// plain reports whether an ETag is the MD5 of the content, unless the object is encrypted. A directory bucket's never is.
func plain(o *pipeline.Object) bool {
	sum, err := hex.DecodeString(etagOf(o))
	return err == nil && len(sum) == 16 && !s3conn.IsDirectoryBucket(o.Bucket)
}

// An inquiry settles what is Unknown, where both MD5s can be known. It keeps the differences in order.
type inquiry struct {
	conns [2]*s3conn.Conn // nil for a side that cannot be asked
	reads [2]bool         // the side's files may be read
	payer types.RequestPayer
	give  func(Difference) error

	held           []Difference
	open           []int // those of held that may be settled
	asked, unasked int
	failure        atomic.Pointer[error] // the first that is not about one object
}

func (q *inquiry) add(ctx context.Context, d Difference) error {
	if d.Change == Unknown && q.mayKnow(0, d.A) && q.mayKnow(1, d.B) {
		q.open = append(q.open, len(q.held))
	}
	if q.held = append(q.held, d); len(q.open) > 0 && len(q.open) < pairsAtOnce && len(q.held) < pageSize {
		return nil
	}
	return q.flush(ctx)
}

// mayKnow reports whether there is a way to the MD5 of a side's object.
func (q *inquiry) mayKnow(side int, o *pipeline.Object) bool {
	return q.reads[side] || plain(o) && (q.conns[side] != nil || !match.InS3(o.Bucket) || q.reads[1-side])
}

// read gives the local files of a pair their MD5s.
func (q *inquiry) read(ctx context.Context, i int) error {
	for side, o := range [...]*pipeline.Object{q.held[i].A, q.held[i].B} {
		if q.reads[side] {
			if err := checksum(ctx, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// settles reports whether it is done with a pair. If not, S3 is to be asked about encryption.
func (q *inquiry) settles(i int) bool {
	d := &q.held[i]
	switch a, b := match.InS3(d.A.Bucket), match.InS3(d.B.Bucket); {
	case sameETag(d.A, d.B):
		d.Change = same
	case !a && !b:
		d.Change = Different
	case a && q.conns[0] == nil, b && q.conns[1] == nil:
	case q.asked == mostPairs:
		q.unasked++
	default:
		q.asked++
		return false
	}
	return true
}

func (q *inquiry) flush(ctx context.Context) (err error) {
	if q.reads[0] || q.reads[1] {
		err = fanout.Each(ctx, runtime.GOMAXPROCS(0), q.open, q.read)
	}
	var ask []int
	for _, i := range q.open {
		if err == nil && !q.settles(i) {
			ask = append(ask, i)
		}
	}
	if len(ask) > 0 {
		err = fanout.Each(ctx, pairsAtOnce, ask, func(ctx context.Context, i int) error {
			if d := &q.held[i]; q.isMD5(ctx, q.conns[1], d.B) && q.isMD5(ctx, q.conns[0], d.A) {
				d.Change = Different
			}
			return ctx.Err()
		})
	}
	for i := 0; i < len(q.held) && err == nil; i++ {
		err = q.give(q.held[i])
	}
	q.held, q.open = q.held[:0], q.open[:0]
	return err
}

func (q *inquiry) isMD5(ctx context.Context, conn *s3conn.Conn, o *pipeline.Object) bool {
	if !match.InS3(o.Bucket) {
		return true
	} else if q.failure.Load() != nil {
		return false
	}
	in := &s3.HeadObjectInput{Bucket: &o.Bucket, Key: &o.Key, RequestPayer: q.payer}
	if o.Version != nil {
		in.VersionId = &o.Version.ID
	}
	head, err := s3conn.Do(ctx, conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, option func(*s3.Options)) (*s3.HeadObjectOutput, error) {
		return conn.Client().HeadObject(ctx, in, option)
	})
	if err != nil { // a customer's key shows as 400
		if e, ok := errors.AsType[*s3conn.Error](err); !ok || e.Status < 400 || e.Status >= 500 {
			q.failure.CompareAndSwap(nil, &err)
		}
		return false
	}
	return strings.EqualFold(strings.Trim(aws.ToString(head.ETag), `"`), o.ETag) && head.SSECustomerAlgorithm == nil &&
		(head.ServerSideEncryption == "" || head.ServerSideEncryption == types.ServerSideEncryptionAes256)
}

func (q *inquiry) warnings() (warnings []string) {
	if err := q.failure.Load(); err != nil {
		warnings = append(warnings, fmt.Sprintf("some paths are unknown that may be different, since HeadObject failed: %v", *err))
	}
	if q.unasked > 0 {
		warnings = append(warnings, fmt.Sprintf("%d paths are unknown that may be different, since HeadObject is asked about %d at most: compare a part at a time", q.unasked, mostPairs))
	}
	return warnings
}
