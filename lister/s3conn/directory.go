package s3conn

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/semaphore"
)

// IsDirectoryBucket reports whether a name is that of a directory bucket, or of an access point to one.
// Such a bucket keeps no order, takes only whole folders as prefixes, and has ETags that are no MD5s.
func IsDirectoryBucket(bucket string) bool {
	return strings.HasSuffix(bucket, "--x-s3") || strings.HasSuffix(bucket, "--xa-s3")
}

var (
	zoneOfBucket = regexp.MustCompile(`--([a-z]{2})(g?)([ns]?[ew]|[nsc])([0-9]+)(?:-[a-z0-9]+)?-az[0-9]+--xa?-s3$`)
	zoneWords    = strings.NewReplacer("g", "gov-", "n", "north", "s", "south", "e", "east", "w", "west", "c", "central")
)

// regionOfZone returns the region that a directory bucket's name abbreviates, or "". No server can
// be asked: in any other region the bucket's host does not exist.
func regionOfZone(bucket string) string {
	m := zoneOfBucket.FindStringSubmatch(bucket)
	if m == nil {
		return ""
	}
	return m[1] + "-" + zoneWords.Replace(m[2]+m[3]) + "-" + m[4]
}

// sessionUse is a minute short of a session's life. Its expiry is by the server's clock, not ours.
const sessionUse = 4 * time.Minute

// A session is the credentials that a directory bucket has given.
type session struct {
	turn  *semaphore.Weighted
	keys  aws.Credentials
	until time.Time
}

var stockSessions = sync.OnceValue(func() reflect.Type { return reflect.TypeOf(s3.New(s3.Options{}).Options().ExpressCredentials) })

// sessions stands in for the SDK's provider, which asks in the client's own region, with retries of
// its own. It also keeps the error, of which the SDK passes on only the text.
type sessions struct {
	x     *exchange
	given s3.ExpressCredentialsProvider
}

func (p sessions) Retrieve(ctx context.Context, bucket string) (keys aws.Credentials, err error) {
	defer func() { p.x.sessionErr = err }()
	if reflect.TypeOf(p.given) != stockSessions() {
		return p.given.Retrieve(ctx, bucket)
	}
	s := loadOrStore(&p.x.conn.link.sessions, bucket, &session{turn: semaphore.NewWeighted(1)})
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return keys, err
	}
	defer s.turn.Release(1)
	if time.Now().After(s.until) {
		if s.keys, err = p.create(ctx, bucket); err != nil {
			return keys, err
		}
		s.until = time.Now().Add(sessionUse)
	}
	return s.keys, nil
}

func (p sessions) create(ctx context.Context, bucket string) (aws.Credentials, error) {
	x, l := p.x, p.x.conn.link
	if cache, ok := l.client.Options().Credentials.(*aws.CredentialsCache); ok {
		_, _ = cache.Retrieve(ctx) // a person may take longer than the time-out; a failure comes again below
	}
	ctx, cancel := context.WithTimeout(ctx, x.timeout)
	defer cancel()
	out, err := l.client.CreateSession(ctx, &s3.CreateSessionInput{Bucket: &bucket}, func(o *s3.Options) {
		l.adapt(o, bucket)
		x.watchCredentials(o)
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return aws.Credentials{}, &Error{Kind: Unreachable, retry: IfEverAnswered, text: fmt.Sprintf("%v to CreateSession in %v", errTimeout, x.timeout), cause: errTimeout}
	case err != nil:
		return aws.Credentials{}, err
	case out.Credentials == nil || aws.ToString(out.Credentials.SessionToken) == "":
		return aws.Credentials{}, Again(IfEverAnswered, fmt.Errorf("%w: CreateSession gave no session", NotS3))
	}
	c := out.Credentials
	return aws.Credentials{AccessKeyID: aws.ToString(c.AccessKeyId), SecretAccessKey: aws.ToString(c.SecretAccessKey), SessionToken: *c.SessionToken}, nil
}

func loadOrStore[V any](m *sync.Map, bucket string, fresh V) V {
	v, _ := m.LoadOrStore(bucket, fresh)
	return v.(V)
}
