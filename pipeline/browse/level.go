package browse

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// An Entry is a bucket, a folder or a file.
type Entry struct {
	// Name is a bucket's address, or a name within its folder. That of a bucket or folder ends in
	// a slash, and that of the folder's own marker is empty.
	Name string
	// Time is when a file was modified or a bucket made, in UTC. A folder has none.
	Time time.Time
	Size int64
}

// bucketsAPage is the most that AWS gives. It refuses an account with a higher quota of buckets
// unless a size is asked for.
const bucketsAPage = 10_000

// Buckets lists the buckets of the account.
func (b Browser) Buckets(ctx context.Context, each func([]Entry) error) error {
	err := follow(ctx, b.Conn, "", each, func(ctx context.Context, token string, option func(*s3.Options)) (p page[Entry, string], _ error) {
		out, err := b.Conn.Client().ListBuckets(ctx, &s3.ListBucketsInput{MaxBuckets: aws.Int32(bucketsAPage), ContinuationToken: optional(token)}, option)
		if err != nil {
			return p, err
		}
		if out.Owner == nil && out.Buckets == nil {
			return p, errNoListing
		}
		for _, bucket := range out.Buckets {
			p.items = append(p.items, Entry{Name: "s3://" + aws.ToString(bucket.Name) + "/", Time: aws.ToTime(bucket.CreationDate).UTC()})
		}
		p.next = aws.ToString(out.ContinuationToken)
		p.more = p.next != ""
		return p, nil
	})
	if err != nil {
		return fmt.Errorf("list the buckets: %w", err)
	}
	return nil
}

// Level lists the folders and files whose keys start with prefix and go no deeper: for "logs/",
// all that is in that folder. Each page is in order of name. Nothing is excluded.
func (b Browser) Level(ctx context.Context, bucket, prefix string, each func([]Entry) error) error {
	list := b.levelInS3
	if !match.InS3(bucket) && b.Lister != nil {
		list = b.levelElsewhere
	}
	if err := list(ctx, bucket, prefix, each); err != nil {
		return fmt.Errorf("list %q: %w", match.JoinURI(bucket, prefix), err)
	}
	return nil
}

func (b Browser) levelElsewhere(ctx context.Context, bucket, prefix string, each func([]Entry) error) error {
	return b.Lister.Level(ctx, bucket, prefix, func(objects []lister.Object) error {
		entries := make([]Entry, len(objects))
		for i, o := range objects {
			entries[i] = Entry{Name: o.Key[len(keypath.Folder(prefix)):], Time: o.Modified, Size: o.Size}
		}
		return each(entries)
	})
}

func (b Browser) levelInS3(ctx context.Context, bucket, prefix string, each func([]Entry) error) error {
	folder, asked := keypath.Folder(prefix), prefix
	if s3conn.IsDirectoryBucket(bucket) {
		asked = folder
	}
	return follow(ctx, b.Conn, bucket, each, func(ctx context.Context, token string, option func(*s3.Options)) (p page[Entry, string], _ error) {
		out, err := b.Conn.Client().ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &bucket, Prefix: optional(asked), Delimiter: aws.String("/"), ContinuationToken: optional(token),
			EncodingType: types.EncodingTypeUrl, RequestPayer: b.payer(),
		}, option)
		if err != nil {
			return p, err
		}
		if out.IsTruncated == nil {
			return p, errNoListing
		}
		d := decoder{encoding: out.EncodingType}
		for _, sub := range out.CommonPrefixes {
			p.items = append(p.items, Entry{Name: d.name(sub.Prefix)})
		}
		for _, o := range out.Contents {
			p.items = append(p.items, Entry{Name: d.name(o.Key), Time: aws.ToTime(o.LastModified).UTC(), Size: aws.ToInt64(o.Size)})
		}
		for i, e := range p.items {
			if d.err == nil && !strings.HasPrefix(e.Name, asked) {
				return p, badReply(fmt.Sprintf("%q is outside the prefix", e.Name))
			}
			p.items[i].Name = strings.TrimPrefix(e.Name, folder)
		}
		p.items = slices.DeleteFunc(p.items, func(e Entry) bool { return !strings.HasPrefix(e.Name, prefix[len(folder):]) })
		slices.SortFunc(p.items, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
		p.more, p.next = *out.IsTruncated, aws.ToString(out.NextContinuationToken)
		return p, d.err
	})
}

// Write writes a line for each entry, for people: time, rounded size and name. A name that could
// mislead is a quoted Go string, and the folder's own marker is a dot.
func Write(w io.Writer, entries []Entry) error {
	var b []byte
	for _, e := range entries {
		when, size, name := "", "", text.Visible(e.Name)
		if !e.Time.IsZero() {
			when = e.Time.Format(time.DateTime) + "Z"
		}
		if !strings.HasSuffix(e.Name, "/") {
			size = humanize.IBytes(uint64(max(e.Size, 0)))
		}
		if name == "" {
			name = "."
		}
		b = fmt.Appendf(b, "%-20s  %8s  %s\n", when, size, name)
	}
	_, err := w.Write(b)
	return err
}
