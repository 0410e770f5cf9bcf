package lister

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/s3scan/s3scan/lister/internal/store"
)

// sparseFolders returns 400 pages of keys in folders whose names no alphabet predicts.
func sparseFolders(pageSize int) (keys []string) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, team := range []string{"data", "data-old", "data-older", "data-oldest"} {
		for range 25 {
			stem := []string{"export", "export-final", "export-final-copy", "exports"}[rng.IntN(4)]
			folder := fmt.Sprintf("%s/%s-of-%d", team, stem, rng.IntN(1e6))
			for i := range 4 * pageSize {
				keys = append(keys, fmt.Sprintf("%s/%04d", folder, i))
			}
		}
	}
	slices.Sort(keys)
	return keys
}

func TestModelFolderNamesAreOnlyAHint(t *testing.T) {
	m := newModel(sparseFolders(100), faithful, 100)
	list := func(answer func(store.Reply) (store.Reply, error)) *simulation {
		sim := &simulation{model: m, concurrency: DefaultConcurrency, names: answer}
		var got []string
		sim.run(Job{Work: Under("")}, func(p Page) {
			for _, o := range p.Objects {
				got = append(got, o.Key)
			}
		})
		if slices.Sort(got); !slices.Equal(got, m.keys) || sim.requests > budget(400) {
			t.Errorf("%d keys of %d in %d requests", len(got), len(m.keys), sim.requests)
		}
		return sim
	}
	told := list(nil)
	denied := list(func(store.Reply) (store.Reply, error) { return store.Reply{}, ErrDenied })
	list(func(rep store.Reply) (store.Reply, error) {
		rep.Entries = rep.Entries[:len(rep.Entries)/2]
		return rep, nil
	})
	if told.rounds >= denied.rounds {
		t.Errorf("%d round trips with the names, and %d without", told.rounds, denied.rounds)
	}
}
