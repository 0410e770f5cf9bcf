package state

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// perPage returns how many of a page's objects a scan selected, or zero if that was all of them.
func perPage(s record.Stats) int {
	if s.Judged() == s.Objects {
		return 0
	}
	return max(1, int(math.Round(pageObjects*float64(s.Objects)/float64(s.Judged()))))
}

// A survey is what the known entries tell a listing, by bucket.
type survey struct {
	cuts   map[string][]string // keys that lie about a page apart
	due    dueKeys
	failed map[int]int64 // how many are to be tried again, by their attempts
}

func (c *comparison) survey(ctx context.Context) (s survey, _ error) {
	s = survey{map[string][]string{}, dueKeys{prefixes: map[string][]string{}}, map[int]int64{}}
	apart, n := cmp.Or(max(c.last.PerPage, 0), pageObjects), 0
	err := c.known().each(func(e *entry) error {
		if e.due != 0 { // also if it is set aside: it may have been mended, and must not drop out with the window
			if s.due.add(c.objectAt(e.path)); e.attempts > 0 && !c.keepsAside(e.status) {
				s.failed[e.attempts]++
			}
		}
		if n++; n%apart != 0 {
			return nil
		}
		o := c.objectAt(e.path)
		s.cuts[o.Bucket] = append(s.cuts[o.Bucket], o.Key)
		return ctx.Err()
	})
	if err != nil {
		return s, cmp.Or(ctx.Err(), c.readError(err))
	}
	return s, nil
}

// mostDue is how many objects are asked for by name. For more, their folders are, and then the folders above.
const mostDue = 10_000

// dueKeys holds prefixes that start all the keys that were added, in a fixed amount of memory.
type dueKeys struct {
	prefixes map[string][]string
	count    int
	coarse   bool
	depth    int // of the prefixes if they are coarse, and otherwise the greatest of the keys'
}

func (d *dueKeys) add(o record.Object) {
	key, list := o.Key, d.prefixes[o.Bucket]
	if len(list) > 0 && strings.HasPrefix(key, list[len(list)-1]) {
		return
	}
	if d.coarse {
		key = folderAt(key, d.depth)
	} else {
		d.depth = max(d.depth, strings.Count(key, "/")+1)
	}
	d.prefixes[o.Bucket] = append(list, key)
	if d.count++; d.count <= mostDue {
		return
	}
	for d.coarse = true; d.count > mostDue/2 && d.depth > 0; {
		d.count, d.depth = 0, d.depth-1
		for bucket, list := range d.prefixes {
			for i := range list {
				list[i] = folderAt(list[i], d.depth)
			}
			d.prefixes[bucket] = question.Outermost(list)
			d.count += len(d.prefixes[bucket])
		}
	}
}

// folderAt returns the first folders of a key, so many at the most.
func folderAt(key string, depth int) string {
	end := 0
	for range depth {
		end += strings.IndexByte(key[end:], '/') + 1
	}
	return key[:end]
}
