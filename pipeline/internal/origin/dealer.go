package origin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A dealer shares the objects of a saved listing out among the jobs, as a store would list them.
type dealer struct {
	q        *question.Question
	selector *question.Selector
	hands    [][]lister.Object // by job
	found    []bool            // by job: it has been dealt something
	dealt    []int             // the jobs whose hands hold objects

	buckets    map[string]bool // of the sources: whether the listing has it
	bucket     string          // of the last object
	isFile     bool            // and not, say, the entries of a state
	someKey    string          // the first
	someBucket string          // one that the listing has

	// For Folders. Since keys come in any order, all that have been given are remembered.
	folder string // of the last key
	given  map[[2]string]bool
}

func newDealer(q *question.Question) *dealer {
	d := &dealer{
		q: q, selector: q.NewSelector(), hands: make([][]lister.Object, len(q.Sources)), found: make([]bool, len(q.Sources)),
		buckets: map[string]bool{}, given: map[[2]string]bool{},
	}
	for _, src := range q.Sources {
		d.buckets[src.Bucket] = false
	}
	return d
}

// deal delivers a page for each job that gets some of the objects.
func (d *dealer) deal(objects []record.Object, deliver func(lister.Page) error) error {
	if d.dealt = d.dealt[:0]; d.someKey == "" && len(objects) > 0 {
		d.someKey = strings.Clone(objects[0].Key)
	}
	for i := range objects {
		o := &objects[i]
		if bucket := cmp.Or(o.Bucket, d.q.Sources[0].Bucket); bucket != d.bucket {
			d.enter(strings.Clone(bucket))
		}
		if d.q.Folders {
			d.giveFolders(keypath.Folder(o.Key))
			continue
		}
		for _, job := range d.selector.Near(d.bucket, o.Key) {
			d.give(job, lister.Object{Key: o.Key, Size: o.Size, Modified: o.Modified, ETag: o.ETag, StorageClass: o.StorageClass, Version: o.Version}, len(objects)-i)
		}
	}
	for _, job := range d.dealt {
		page := lister.Page{Job: job, Objects: d.hands[job]}
		d.hands[job] = nil
		if err := deliver(page); err != nil {
			return err
		}
	}
	return nil
}

func (d *dealer) enter(bucket string) {
	if _, wanted := d.buckets[bucket]; wanted {
		d.buckets[bucket] = true
	}
	d.bucket, d.someBucket, d.folder = bucket, cmp.Or(d.someBucket, bucket), ""
}

// give adds o to a hand, and makes room for its share of those that are left.
func (d *dealer) give(job int, o lister.Object, left int) {
	if d.hands[job] == nil {
		d.hands[job], d.found[job], d.dealt = make([]lister.Object, 0, max(1, left/len(d.hands))), true, append(d.dealt, job)
	}
	d.hands[job] = append(d.hands[job], o)
}

// giveFolders gives those folders on the way to one that match and are new.
func (d *dealer) giveFolders(folder string) {
	for end := 0; end < len(folder); {
		end += strings.IndexByte(folder[end:], '/') + 1
		key := folder[:end]
		if strings.HasPrefix(d.folder, key) || d.given[[2]string{d.bucket, key}] {
			continue
		}
		for _, job := range d.selector.Jobs(d.bucket, key) {
			if key != d.q.Sources[job].Prefix {
				key = strings.Clone(key)
				d.given[[2]string{d.bucket, key}] = true
				d.give(job, lister.Object{Key: key}, 0)
			}
		}
	}
	d.folder = folder
}

// absentBuckets warns of a listing that is likely of another bucket or folder than was meant.
func (d *dealer) absentBuckets() (doubts []string) {
	for bucket, found := range d.buckets {
		if !found && d.someBucket != "" {
			doubts = append(doubts, fmt.Sprintf("the saved listing has no object of the bucket %q: it lists %q", bucket, match.JoinURI(d.someBucket, "")))
		}
	}
	if src := d.q.Sources[0]; doubts == nil && d.isFile && d.someKey != "" && !src.Named() && !d.q.Folders && !slices.Contains(d.found, true) {
		doubts = append(doubts, fmt.Sprintf("no row of the saved listing lies under %q; its first is %q: if its names are relative to a folder, give that with --from-root",
			match.JoinURI(src.Bucket, src.Prefix), d.someKey))
	}
	slices.Sort(doubts)
	return doubts
}

// absentObjects fails for the objects that a resource names and the listing lacks, as S3 would.
func (d *dealer) absentObjects() error {
	var gaps []lister.Gap
	for job, src := range d.q.Sources {
		if src.Named() && !d.found[job] {
			gaps = append(gaps, lister.Gap{Bucket: src.Bucket, Prefix: src.Prefix, Err: fmt.Errorf("%w in the saved listing", lister.ErrNoSuchKey)})
		}
	}
	if gaps == nil {
		return nil
	}
	return &lister.IncompleteError{Gaps: gaps}
}
