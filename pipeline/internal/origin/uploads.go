package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/browse"
	"github.com/s3scan/s3scan/pipeline/internal/fanout"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Uploads takes a request for each thousand uploads, and one for each that may be selected. Size is
// that of the parts so far, and Modified is when the upload began.
func (r *listing) Uploads(ctx context.Context, emit func([]record.Object) error) error {
	u := uploadPicker{q: r.q, clues: r.clues, selector: r.q.NewSelector(), browser: browse.Browser{Conn: r.lister.Conn(), RequestPayer: r.effort.RequestPayer, Warn: r.warn}}
	folders := commonFolders(r.q)
	for _, bucket := range slices.Sorted(maps.Keys(folders)) {
		err := u.browser.Uploads(ctx, bucket, folders[bucket], func(uploads []browse.Upload) error {
			objects, err := u.pick(ctx, uploads)
			if err != nil {
				return err
			}
			return emit(objects)
		})
		if err != nil {
			return err
		}
	}
	if u.first != "" && r.q.Plan.Awaits() {
		return &record.DoubtError{Why: fmt.Sprintf("in keys such as %q, %s", u.first, r.q.Plan.Awaited(r.q.Sources[0].Prefix, u.first))}
	}
	if u.hidden.Objects > 0 {
		r.warn(fmt.Sprintf("unfinished uploads that are excluded, but billed: %d (%s), the first by %q",
			u.hidden.Objects, humanize.IBytes(uint64(max(u.hidden.Bytes, 0))), u.hidden.Exclusion))
	}
	if u.gone > 0 {
		r.warn(fmt.Sprintf("listed uploads that have since ended, or on MinIO are another bucket's, and are not counted: %d", u.gone))
	}
	return nil
}

// commonFolders returns, for each bucket, the deepest folder that holds all of its resources.
func commonFolders(q *question.Question) map[string]string {
	folders := map[string]string{}
	for _, src := range q.Asked() { // a variant may lie where the user has no rights
		folder, seen := folders[src.Bucket]
		if !seen {
			folder = keypath.Folder(src.Prefix)
		}
		for !strings.HasPrefix(src.Prefix, folder) {
			folder = keypath.Folder(folder[:len(folder)-1])
		}
		folders[src.Bucket] = folder
	}
	return folders
}

type uploadPicker struct {
	q        *question.Question
	clues    *question.Clues
	first    string // the key of the first upload that was judged
	selector *question.Selector
	browser  browse.Browser
	hidden   record.Hidden
	gone     int
	doubted  bool // an exclusion is in doubt
}

// pick returns the selected uploads. It asks for a size only if the key does not rule one out.
func (u *uploadPicker) pick(ctx context.Context, uploads []browse.Upload) (objects []record.Object, _ error) {
	type sized struct {
		browse.Upload
		size int64
		gone bool
	}
	var candidates []*sized
	for _, upload := range uploads {
		if u.selector.Admits(upload.Bucket, upload.Key) {
			candidates = append(candidates, &sized{Upload: upload})
		}
	}
	err := fanout.Each(ctx, u.browser.Conn.Limit(), candidates, func(ctx context.Context, c *sized) (err error) {
		if c.size, err = u.browser.Size(ctx, c.Upload); errors.Is(err, browse.ErrUploadGone) {
			c.gone, err = true, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		o := lister.Object{Key: c.Key, Size: c.size, Modified: c.Started, StorageClass: cmp.Or(c.StorageClass, "STANDARD")}
		u.first = cmp.Or(u.first, c.Key)
		switch v, partitions := u.selector.Judge(c.Bucket, &o); {
		case c.gone:
			u.gone++
		case v.Selected(), v.Reason == question.Marker: // an upload marks no folder
			if filter, exclusion := u.selector.InDoubt(c.Bucket, &o); filter != "" {
				return nil, &record.DoubtError{Why: filter}
			} else if exclusion != "" && !u.doubted {
				u.doubted = true
				u.clues.Doubt(exclusion)
			}
			objects = append(objects, record.Object{Bucket: c.Bucket, Key: o.Key, Size: o.Size, Modified: o.Modified, StorageClass: o.StorageClass, Partitions: partitions})
		case v.Reason == question.Excluded:
			u.hidden = record.Hidden{Exclusion: cmp.Or(u.hidden.Exclusion, u.q.Exclusions[v.Entry].String()), Objects: u.hidden.Objects + 1, Bytes: u.hidden.Bytes + o.Size}
		}
	}
	return objects, nil
}
