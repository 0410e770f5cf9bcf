package state

import (
	"cmp"
	"context"
	"math"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// perPage returns how many of a page's objects a scan selected, or zero if that was all of them.
func perPage(s record.Stats) int {
	if s.Judged() == s.Objects {
		return 0
	}
	return max(1, int(math.Round(pageObjects*float64(s.Objects)/float64(s.Judged()))))
}

// cuts returns, by bucket, the known keys that lie about a page of the listing apart.
func (c *comparison) cuts(ctx context.Context) (map[string][]string, error) {
	apart, keys, known := cmp.Or(max(c.last.PerPage, 0), pageObjects), map[string][]string{}, c.known()
	for n := 1; ; n++ {
		if err := known.next(); err != nil {
			return nil, c.readError(err)
		} else if known.ended {
			return keys, nil
		}
		if n%apart == 0 {
			o := c.objectAt(known.path)
			keys[o.Bucket] = append(keys[o.Bucket], o.Key)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
}
