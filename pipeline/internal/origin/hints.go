package origin

import (
	"cmp"
	"context"
	"maps"
	"sort"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// One slot in spareSlots is kept for the keys that are newer than the hints.
const spareSlots = 8

// under returns where the keys that begin with prefix start and end among sorted ones.
func under(keys []string, prefix string) (start, end int) {
	start = sort.SearchStrings(keys, prefix)
	return start, start + sort.Search(len(keys)-start, func(i int) bool { return !strings.HasPrefix(keys[start+i], prefix) })
}

// giveHints gives each job those under its prefix. A pass with a limit gets none, since it is to stop soon.
func (r *listing) giveHints(ctx context.Context, shares []record.Share, jobs []lister.Job) error {
	if r.demand.Limit > 0 {
		return nil
	}
	keys := r.hints.Keys()
	if len(keys) == 0 && r.demand.Cuts != nil {
		cuts, err := r.demand.Cuts(ctx)
		if err != nil {
			return err
		}
		var clean record.Hints
		clean.SetKeys(cuts)
		keys = clean.Keys()
	}
	total, most := 0, 0
	for i, share := range shares {
		if src := &r.q.Sources[share.Job]; !src.Named() {
			start, end := under(keys[src.Bucket], src.Prefix)
			jobs[i].Hints = keys[src.Bucket][start:end]
			total, most = total+end-start, max(most, end-start)
		}
	}
	if most == total {
		return nil
	}
	// The lister starts each job at full width, and every cut may waste a request. So several share it.
	width := cmp.Or(r.effort.Concurrency, lister.DefaultConcurrency)
	for i := range jobs {
		jobs[i].Hints = record.Thin(jobs[i].Hints, total, width-width/spareSlots)
	}
	return nil
}

// giveWalks gives the jobs those of the last pass. It returns what is to deliver the pages, and then to keep the new ones.
func (r *listing) giveWalks(jobs []lister.Job, deliver func(lister.Page) error) (_ func(lister.Page) error, keep func()) {
	known, made := record.WalksOf(r.hints), record.Walks{}
	if len(known) == 0 {
		known = record.WalksOf(r.demand.Route)
	}
	for i := range jobs {
		jobs[i].Walks = known[jobs[i].Bucket]
	}
	return func(page lister.Page) error {
			if bucket := jobs[page.Job].Bucket; page.Edges != nil {
				if made[bucket] == nil {
					made[bucket] = lister.Walks{}
				}
				if len(made[bucket]) < record.MostHints {
					maps.Copy(made[bucket], page.Walks)
				}
			}
			return deliver(page)
		}, func() {
			if len(made) > 0 {
				record.SetWalks(r.hints, made)
				record.SetWalks(r.demand.Route, made)
			}
		}
}
