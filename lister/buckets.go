package lister

import (
	"context"
	"fmt"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// bucket finds a bucket's driver and traits. Where the traits cannot be had, its first request fails.
func (l *Lister) bucket(ctx context.Context, name string) (*store.Bucket, error) {
	if known, ok := l.buckets.Load(name); ok {
		return known.(*store.Bucket), nil
	}
	d := l.opts.Drivers.For(name)
	if scheme, _ := driver.Split(name); d == nil && (scheme != "s3" || l.conn.Client() == nil) {
		return nil, fmt.Errorf("there is no driver for %s:// addresses", scheme)
	} else if d == nil {
		d = store.S3{Client: l.conn.Client(), RequestPayer: l.opts.RequestPayer, URLEncodedKeys: l.opts.URLEncodedKeys}
	}
	b, ok := store.Open(ctx, l.conn, d, name)
	if ok {
		l.buckets.Store(name, b)
	}
	return b, nil
}

// open finds the jobs' buckets.
func (r *run) open(ctx context.Context) (err error) {
	for _, job := range r.jobs {
		if r.buckets[job.Bucket] == nil && err == nil {
			r.buckets[job.Bucket], err = r.lister.bucket(ctx, job.Bucket)
		}
	}
	return err
}
