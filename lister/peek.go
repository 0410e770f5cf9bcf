package lister

import (
	"context"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// A Peek asks for one page of the keys that start with Prefix.
type Peek struct {
	// Bucket and Root are those of a [Job].
	Bucket, Root, Prefix string
	// Level rolls the keys in subfolders up into those.
	Level bool
	// After is a key to start after, and Prefix may end in part of a name, only where a Glimpse has said Seeks.
	After string
	// Token is that of the page before, whose Peek was otherwise the same.
	Token string
}

// A Glimpse is one page, taken on trust: it is for a sample, and never for a list.
type Glimpse struct {
	// Objects is in byte order. A folder has only a Key, which ends in "/".
	Objects []Object
	// Level says that it is of one level, as every page of some stores is.
	Level bool
	// Token leads to the next page, and is empty if there is none.
	Token string
	// Last is the last object in the server's order, if that keeps the keys of each folder together.
	Last string
	// Seeks says that the server is not known to misread After.
	Seeks bool
}

// Peek fetches one page. It counts against the Lister's limits.
func (l *Lister) Peek(ctx context.Context, p Peek) (Glimpse, error) {
	b, err := l.bucket(ctx, p.Bucket)
	if err != nil {
		return Glimpse{}, err
	}
	q := store.Query{Bucket: p.Bucket, Root: p.Root, Prefix: p.Prefix, StartAfter: p.After, Token: p.Token}
	if p.Level || b.Traits.ByFolders {
		q.Delimiter = "/"
	}
	reply, err := b.Fetch(ctx, q, nil)
	g := Glimpse{Objects: reply.Entries, Level: q.Delimiter != "", Token: reply.Token}
	if !b.Traits.WholeFolders && reply.Order != keys.Unknown {
		g.Last, g.Seeks = reply.Last, reply.Traits.Unsound == "" && l.opts.Listing != Folders && l.opts.Listing != Serial
	}
	return g, err
}
