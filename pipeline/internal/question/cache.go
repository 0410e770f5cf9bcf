package question

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/s3scan/s3scan/match"
)

// cachedJobs is more jobs than a lister has under way at once, by default.
const cachedJobs = 1024

// A cache keeps what was made for the jobs that were last at work, so that one which has finished
// soon costs nothing. The zero cache is empty.
type cache[K comparable, V any] struct{ lru *simplelru.LRU[K, V] }

func (c *cache[K, V]) get(key K, create func() V) V {
	if c.lru == nil {
		c.lru, _ = simplelru.NewLRU[K, V](cachedJobs, nil) // it fails only for a size below one
	}
	v, ok := c.lru.Get(key)
	if !ok {
		v = create()
		c.lru.Add(key, v)
	}
	return v
}

// globs holds the matchers of sources that have a pattern. Those with the same glob share one.
type globs struct {
	cache[string, *match.Matcher]
}

func (g *globs) of(src *Source) *match.Matcher { return g.ofPattern(src.Pattern) }

func (g *globs) ofPattern(p *match.Pattern) *match.Matcher {
	return g.get(p.String(), func() *match.Matcher { return match.NewMatcher(p) })
}
