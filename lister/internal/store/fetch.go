package store

import (
	"context"
	"errors"

	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Driver makes one try at one query. Package driver has the contract.
type Driver interface {
	Traits(ctx context.Context, http s3conn.Doer, bucket string) (Traits, error)
	List(ctx context.Context, http s3conn.Doer, q Query) (Listing, error)
}

// A Bucket is a driver with all that stands between it and the contract of this package.
type Bucket struct {
	Traits Traits

	conn   *s3conn.Conn
	driver Driver
	err    error
}

// Open finds a bucket's traits. If that fails, so does every Fetch.
func Open(ctx context.Context, conn *s3conn.Conn, d Driver, name string) (_ *Bucket, ok bool) {
	traits, err := s3conn.Send(ctx, conn, s3conn.Call{Bucket: name, Optional: true}, func(ctx context.Context, http s3conn.Doer) (Traits, error) {
		return d.Traits(ctx, http, name)
	})
	traits.WholeFolders = traits.WholeFolders || traits.ByFolders
	return &Bucket{Traits: traits, conn: conn, driver: d, err: err}, err == nil
}

// Fetch returns one page. For wait, see [s3conn.Call].
func (b *Bucket) Fetch(ctx context.Context, q Query, wait func(context.Context)) (Reply, error) {
	switch {
	case b.err != nil:
		return Reply{}, b.err
	case q.Versions && b.Traits.NoVersions != "":
		return Reply{}, noVersionsError(b.Traits.NoVersions)
	case q.Versions && q.Head:
		return Reply{}, ErrRefused // only a listing has them all
	}
	call := s3conn.Call{Bucket: q.Bucket, Hedge: !b.Traits.Local, Local: b.Traits.Local, Wait: wait}
	r, err := s3conn.Send(ctx, b.conn, call, func(ctx context.Context, http s3conn.Doer) (Reply, error) {
		r, err := b.try(ctx, http, q)
		return r, againIfBad(err)
	})
	if err == nil && q.Head && len(r.Links) > 0 {
		err = s3conn.Fail(ErrNoSuchKey, 0, errors.New("it lies behind a link"))
	}
	return r, err
}

// cutSize is the most entries of a page that may be wasted.
const cutSize = 1000

func (b *Bucket) try(ctx context.Context, http s3conn.Doer, q Query) (Reply, error) {
	sent, at := q, place{}
	if sent.MaxKeys == 0 {
		if sent.MaxKeys = b.Traits.PageSize; q.StartAfter != "" {
			sent.MaxKeys = min(sent.MaxKeys, cutSize)
		}
	} else if b.Traits.Inclusive {
		sent.MaxKeys++
	}
	if b.Traits.Inclusive {
		at = placeOf(q, b.Traits.UTF16)
		sent.StartAfter, sent.Token = at.start, at.token
	}
	l, err := b.driver.List(ctx, http, sent)
	switch {
	case err != nil:
		return Reply{}, err
	case q.Head:
		return Reply{Entries: l.Objects, Links: l.Links}, nil
	case b.Traits.Inclusive:
		if err := at.settle(&l, q.Prefix, b.Traits.UTF16); err != nil {
			return Reply{}, err
		}
	}
	check := Listing.Check
	if q.Versions {
		check = Listing.CheckVersions
	}
	r, err := check(l, q)
	if r.Traits, r.Links = l.traits, l.Links; b.Traits.Sound || b.Traits.Unsound != "" {
		r.Traits = b.Traits
	}
	return r, err
}
