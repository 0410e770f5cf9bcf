package lister

import (
	"context"
	"fmt"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// driverOf returns the driver of a bucket.
func (l *Lister) driverOf(bucket string) (driver.Driver, error) {
	scheme, _ := driver.Split(bucket)
	if d := l.opts.Drivers[scheme]; d != nil {
		return d, nil
	} else if scheme != "s3" || l.conn.Client() == nil {
		return nil, fmt.Errorf("there is no driver for %s:// addresses", scheme)
	}
	return store.S3{Client: l.conn.Client(), RequestPayer: l.opts.RequestPayer, URLEncodedKeys: l.opts.URLEncodedKeys}, nil
}

// open finds the traits of the jobs' buckets. Where that fails, the bucket's first request does.
func (r *run) open(ctx context.Context) error {
	l := r.lister
	for _, job := range r.jobs {
		if r.buckets[job.Bucket] != nil {
			continue
		}
		if known, ok := l.buckets.Load(job.Bucket); ok {
			r.buckets[job.Bucket], _ = known.(*store.Bucket)
			continue
		}
		d, err := l.driverOf(job.Bucket)
		if err != nil {
			return err
		}
		if r.buckets[job.Bucket], err = store.Open(ctx, l.conn, d, job.Bucket); err == nil {
			l.buckets.Store(job.Bucket, r.buckets[job.Bucket])
		}
	}
	return nil
}
