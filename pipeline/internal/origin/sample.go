package origin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// mostSamples leaves a few samples to each hint, which places it to a fraction of a page.
const mostSamples = 4 * record.MostHints

// A keySample holds one in every so many of the keys that a run lists. Hints are taken from it, and
// not from the ends of pages, since many pages are part empty and the longest gap sets the time.
type keySample struct {
	keys     []sampledKey
	halvings int // each key stands for 1<<halvings
	skip     int // the keys to pass over before the next
	pageSize int // of the largest page
}

type sampledKey struct {
	job int
	key string
}

func (s *keySample) add(job int, objects []lister.Object) {
	s.pageSize = max(s.pageSize, len(objects))
	for ; s.skip < len(objects); s.skip += 1 << s.halvings {
		s.keys = append(s.keys, sampledKey{job, strings.Clone(objects[s.skip].Key)})
	}
	if s.skip -= len(objects); len(s.keys) > mostSamples {
		for i := range len(s.keys) / 2 {
			s.keys[i] = s.keys[2*i+1]
		}
		s.keys, s.halvings = s.keys[:len(s.keys)/2], s.halvings+1
	}
}

// hints returns, by bucket, the keys that part each job's listing into pages.
func (s *keySample) hints(sources []question.Source) map[string][]string {
	slices.SortFunc(s.keys, func(a, b sampledKey) int { return cmp.Or(a.job-b.job, strings.Compare(a.key, b.key)) })
	hints := map[string][]string{}
	var keys []string
	for i, k := range s.keys {
		if keys = append(keys, k.key); i+1 < len(s.keys) && s.keys[i+1].job == k.job {
			continue
		}
		src, cuts := &sources[k.job], record.Thin(keys, len(keys), (len(keys)<<s.halvings-1)/s.pageSize)
		// Where two jobs have listed the same keys, the hints of both would lie too close.
		if start, end := under(hints[src.Bucket], src.Prefix); len(cuts) > end-start {
			hints[src.Bucket] = slices.Replace(hints[src.Bucket], start, end, cuts...)
		}
		keys = keys[:0]
	}
	return hints
}
