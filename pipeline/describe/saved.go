package describe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/prune/infer"
)

// Of a saved listing, at most so many keys are kept by chance, and a few for each of so many shapes of folder.
const keptByChance, keptOfAShape, mostShapes = 50_000, 8, 5_000

// readSaved finds the datasets in a sample, and then counts every object.
func (p place) readSaved(ctx context.Context, scan *pipeline.Scan, report *Report) (*catalog, error) {
	chance, below := map[string]uint64{}, ^uint64(0)
	shapes := map[string][]string{}
	var folder, shape string
	for o, err := range scan.Objects(ctx) {
		if err != nil {
			return nil, err
		}
		hash := xxhash.Sum64String(o.Key)
		if hash <= below {
			chance[strings.Clone(o.Key)] = hash
		}
		if len(chance) > keptByChance {
			below /= 2
			maps.DeleteFunc(chance, func(_ string, hash uint64) bool { return hash > below })
		}
		if end := strings.LastIndexByte(o.Key, '/') + 1; o.Key[:end] != folder {
			folder, shape = o.Key[:end], ""
			for name := range strings.SplitSeq(folder, "/") {
				shape += infer.Class(name) + "/"
			}
		}
		if kept := shapes[shape]; len(kept) < keptOfAShape && (kept != nil || len(shapes) < mostShapes) {
			shapes[shape] = append(kept, strings.Clone(o.Key))
		}
	}
	keys := slices.Collect(maps.Keys(chance))
	for _, kept := range shapes {
		keys = append(keys, kept...)
	}
	slices.Sort(keys)
	found := p.catalog(slices.Compact(keys))
	for o, err := range scan.Objects(ctx) {
		if err != nil {
			return nil, err
		}
		found.count(o.Key, o.Size, report)
	}
	report.Warnings = scan.Report().Warnings
	return found, nil
}
