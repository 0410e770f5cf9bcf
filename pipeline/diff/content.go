package diff

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3scan/s3scan/lister/s3conn"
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

func sameETag(a, b *pipeline.Object) bool {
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

// An inquiry turns Unknown into Different where both ETags are known to be MD5s. It keeps the differences in order.
type inquiry struct {
	conns [2]*s3conn.Conn // nil for a side that cannot be asked
	payer types.RequestPayer
	give  func(Difference) error

	held           []Difference
	open           []int // those of held to ask about
	asked, unasked int
	failure        atomic.Pointer[error] // the first that is not about one object
}

func (q *inquiry) add(ctx context.Context, d Difference) error {
	if d.Change == Unknown && q.conns[0] != nil && q.conns[1] != nil && plain(d.A) && plain(d.B) {
		if q.asked < mostPairs {
			q.asked, q.open = q.asked+1, append(q.open, len(q.held))
		} else {
			q.unasked++
		}
	}
	if q.held = append(q.held, d); len(q.open) > 0 && len(q.open) < pairsAtOnce && len(q.held) < pageSize {
		return nil
	}
	return q.flush(ctx)
}

func (q *inquiry) flush(ctx context.Context) (err error) {
	if len(q.open) > 0 {
		err = fanout.Each(ctx, pairsAtOnce, q.open, func(ctx context.Context, i int) error {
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
	if q.failure.Load() != nil {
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
