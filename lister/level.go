package lister

import (
	"context"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// Level lists the objects and folders whose keys start with prefix and go no deeper, a page at a
// time. A folder has only a Key, which ends in "/". Each page is in byte order, and is each's to keep.
func (l *Lister) Level(ctx context.Context, bucket, prefix string, each func([]Object) error) error {
	defer l.conn.Hold()()
	b, err := l.bucket(ctx, bucket)
	if err != nil {
		return err
	}
	asked := prefix
	if b.Traits.WholeFolders {
		asked = keys.FolderOf(prefix)
	}
	server := trust.NewServer(bucket, b.Traits, trust.Known{}, trust.Avoid)
	for next := new(server.Begin(asked, "/").First()); next != nil; {
		q := next.Query
		q.Root = prefix
		reply, err := b.Fetch(ctx, q, nil)
		if err != nil {
			return err
		}
		proof := server.Judge(*next, reply)
		if next = proof.Next; proof.Err != nil {
			return proof.Err
		}
		if err := each(slices.DeleteFunc(proof.Entries, func(o Object) bool { return !strings.HasPrefix(o.Key, prefix) })); err != nil {
			return err
		}
		for _, link := range reply.Links {
			if link.Err != nil && strings.HasPrefix(link.Key, prefix) {
				return link.Err
			}
		}
	}
	return nil
}
