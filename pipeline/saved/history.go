package saved

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// maxDeletions bounds a history, at about 50 bytes each.
const maxDeletions = 10_000_000

var errAsOf = errors.New("it has old versions and no key twice, so it may have been saved with --as-of or --versions: give --from-format as-of for every row, or versions for the current ones")

// A history knows the last line on which each key of a file was deleted. Runs append to a file,
// so such a record undoes those above it.
type history struct {
	seeds   [2]maphash.Seed
	names   rows.Layout // the columns that name an object
	version int         // the cell of its version, or -1
	deleted map[[2]uint64]int
}

// id stands for a key, or for one version of it.
func (h *history) id(o *pipeline.Object, version string) [2]uint64 {
	name := [3]string{o.Bucket, o.Key, version}
	return [2]uint64{maphash.Comparable(h.seeds[0], name), maphash.Comparable(h.seeds[1], name)}
}

// undoes reports whether a line further down deletes the object of a row.
func (h *history) undoes(o *pipeline.Object, cells []string, line int) bool {
	return h != nil && len(h.deleted) > 0 && (h.deleted[h.id(o, "")] > line || h.version >= 0 && h.deleted[h.id(o, cells[h.version])] > line)
}

func (f *format) hasHistory() bool {
	return !f.allVersions && slices.ContainsFunc(f.layout, func(p rows.Place) bool { return p.Column <= rows.Change })
}

// history reads the file through. Unless the user has said which it is, it refuses a list that
// could be of all versions or of one moment's.
func (f *textFile) history(ctx context.Context, settled bool) (*history, error) {
	h := &history{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, version: rows.VersionID.In(f.names), deleted: map[[2]uint64]int{}}
	h.names = slices.DeleteFunc(f.layout.For(0), func(p rows.Place) bool { return p.Column <= rows.Change || p.Column > rows.Key })
	latest, marker, change := rows.IsLatest.In(f.names), rows.DeleteMarker.In(f.names), rows.Change.In(f.names)
	if !f.layout.Has(rows.IsLatest) { // it is a list of one time
		latest = -1
	}
	wanted := func(record string) bool { return latest >= 0 || marker >= 0 || strings.Contains(record, "deleted") }
	var last, o pipeline.Object
	old := false
	err := f.rows(wanted, func(cells []string, line, _ int) error {
		passes := func(c rows.Column, i int) bool { // a bad cell is refused when the objects are read
			if i < 0 {
				return true
			}
			ok, _ := c.Set(&o, cells[i])
			return ok
		}
		for _, p := range h.names {
			if _, err := p.Set(&o, cells[p.Index]); err != nil {
				return err
			}
		}
		isLatest, isMarker := passes(rows.IsLatest, latest), !passes(rows.DeleteMarker, marker)
		switch deleted := !passes(rows.Change, change); {
		case deleted && h.version >= 0:
			h.deleted[h.id(&o, cells[h.version])] = line
		case deleted || isMarker && isLatest:
			h.deleted[h.id(&o, "")] = line
		case !isLatest:
			old = true
		}
		settled, last = settled || isMarker || o.Key == last.Key && o.Bucket == last.Bucket, o
		if len(h.deleted) > maxDeletions {
			return fmt.Errorf("it records over %d deleted keys, which is the limit for text: save it as Parquet", maxDeletions)
		}
		return ctx.Err()
	})
	if err == nil && old && !settled {
		return nil, errAsOf
	}
	return h, err
}

var errSettled = errors.New("it lists all versions")

// settle is that refusal for Parquet and for a job. It reads until a marker or a repeated key shows which it is.
func (l *Listing) settle(ctx context.Context) error {
	if !l.unsettled {
		return nil
	}
	var last pipeline.Object
	old := false
	see := func(objects []pipeline.Object) error {
		for _, o := range objects {
			if o.Version.DeleteMarker || o.Key == last.Key && o.Bucket == last.Bucket {
				return errSettled
			}
			old, last = old || !o.Version.Latest, o
		}
		return ctx.Err()
	}
	for _, f := range l.files {
		c, err := l.openFile(ctx, f)
		if err != nil {
			return err
		}
		if _, layout := c.columns(); layout.Has(rows.IsLatest) {
			c.readAs(layout.Every())
			for i := 0; err == nil && i < len(c.parts); i++ {
				err = c.parts[i].Read(ctx, 0, see)
			}
		}
		if c.close(); errors.Is(err, errSettled) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if old {
		return errAsOf
	}
	return nil
}
