package lister

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/plan"
)

// awkwardNames sort differently by byte and by segment, and lie at the edges of what a bound can be.
var awkwardNames = []string{"a", "a-b", "a.b", "a0", "ab", "b", "0", "1", "10", "2", "_t", "", "é", "~", "~é", " ", ".", "a\x01", "z"}

func randomKeys(rng *rand.Rand) []string {
	names := slices.Clone(awkwardNames)
	rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:2+rng.IntN(len(names)-1)]
	var keys []string
	for depth, n := 1+rng.IntN(4), rng.IntN(1+rng.IntN(600)); len(keys) < n; {
		var folder string
		for range rng.IntN(depth + 1) {
			folder += names[rng.IntN(len(names))] + "/"
		}
		for range 1 + rng.IntN(1+rng.IntN(40))*rng.IntN(2) {
			name := names[rng.IntN(len(names))]
			if rng.IntN(2) == 0 {
				name += strconv.Itoa(rng.IntN(200))
			}
			keys = append(keys, folder+name)
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(k string) bool { return k == "" })
}

func randomGlob(rng *rand.Rand) string {
	parts := []string{"*", "*", "**", "a", "a*", "{a,b}", "{a,a-b,b,0,1,z}", "{0..30}", "a{0..199}", "[a-b]*", "?", "*b", "{é,~}*"}
	var segments []string
	for range rng.IntN(4) {
		segments = append(segments, parts[rng.IntN(len(parts))])
	}
	if len(segments) == 0 || rng.IntN(2) == 0 {
		segments = append(segments, "**")
	}
	return strings.Join(segments, "/")
}

// TestModelEveryKeyOnce holds the lister to its promise on every kind of server: whatever the page
// size, the concurrency, the order of replies, the shards, and the points at which the run is cut off and
// resumed, each wanted key or folder comes once, or the job fails. That must not depend on the plan,
// nor on each run keeping to the method of the last.
func TestModelEveryKeyOnce(t *testing.T) {
	from, n := 0, 2000
	if soak, err := strconv.Atoi(os.Getenv("SOAK")); err == nil {
		n = soak
	}
	var trace func(string, ...any)
	if seed, err := strconv.Atoi(os.Getenv("SEED")); err == nil {
		from, n, trace = seed, 1, t.Logf
	}
	for _, name := range []string{"planned", "random", "planned-versions", "random-versions", "planned-switching", "random-switching"} {
		v := variant{strings.HasPrefix(name, "random"), strings.HasSuffix(name, "versions"), strings.HasSuffix(name, "switching")}
		n := n
		if v.versions || v.switching {
			n = (n + 7) / 8
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed, failures := from, 0; seed < from+n && failures < 5; seed++ {
				if err := listAtRandom(uint64(seed), v, trace); err != nil {
					failures++
					t.Errorf("SEED=%d: %v", seed, err)
				}
			}
		})
	}
}

// These worlds are too rare for the usual number of seeds.
func TestModelEveryKeyOnceInRareWorlds(t *testing.T) {
	random, switching := variant{atRandom: true}, variant{atRandom: true, switching: true}
	for name, c := range map[string]struct {
		variant
		seeds []uint64
	}{
		"a resumed run starts after a file whose name a folder has too": {variant{}, []uint64{41993, 96466}},
		"the user vouches for byte order":                               {random, []uint64{18481, 33122, 57139, 78647, 79399}},
		"the user vouches for it in one run, and not in the next":       {switching, []uint64{38904, 64082, 75515, 78647, 115295}},
		"a shuffle's first page is in order, and is asked for often":    {switching, []uint64{10611}},
	} {
		for _, seed := range c.seeds {
			if err := listAtRandom(seed, c.variant, nil); err != nil {
				t.Errorf("%s: SEED=%d: %v", name, seed, err)
			}
		}
	}
}

// The only folder has the name of a file, and a hint or a resumed run starts after that file.
func TestModelFolderBehindAFileOfItsName(t *testing.T) {
	var files []string
	for i := range 120 {
		files = append(files, fmt.Sprintf("k%03d", i))
	}
	guide := newGlobGuide("**")
	for twin := 30; twin < len(files); twin++ {
		all := slices.Insert(slices.Clone(files), twin+1, files[twin]+"/x")
		for _, pageSize := range []int{1, 2, 7} {
			hinted := Job{Guide: guide, Work: Under(""), Hints: files}
			resumed := Job{Guide: guide, Work: Work{Units: []Unit{{Kind: cover.Tree, Done: []cover.Stretch{{Last: files[twin]}}}}, Ascending: true}}
			for want, job := range map[int]Job{0: hinted, twin + 1: resumed} {
				var pages []Page
				sim := &simulation{model: newModel(all, walksFiles, pageSize), concurrency: 16}
				sim.run(job, func(p Page) { pages = append(pages, p) })
				if err := eachOnce(all[want:], pages, guide, false, fmt.Sprintf("from %d, page %d", want, pageSize)); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

// A variant says whether the planner proposes at random, the bucket has versions, and each run has
// a method of its own.
type variant struct{ atRandom, versions, switching bool }

func listAtRandom(seed uint64, v variant, trace func(string, ...any)) (err error) {
	rng, versions := rand.New(rand.NewPCG(seed, 1)), v.versions
	all, glob, folders := randomKeys(rng), randomGlob(rng), rng.IntN(5) == 0 && !versions
	if folders {
		glob = strings.Replace(glob+"/", "**/", "**/*/", 1)
	}
	guide := newGlobGuide(glob, "**/_t/**", "**/a-b/a/**")
	sim := &simulation{
		model:       newModel(all, dialect(rng.IntN(int(dialects))), []int{1, 2, 3, 7, 20, 100}[rng.IntN(6)]),
		concurrency: []int{1, 3, 16, 256}[rng.IntN(4)], jitter: rng, spread: 2, trace: trace, reuses: true,
	}
	if v.atRandom {
		sim.planner = func(j plan.Job, _ *plan.Run) planner { return &randomPlanner{Job: j, rng: rng, keys: all} }
	}
	if versions {
		for sim.model.dialect == walksFiles || sim.model.dialect >= wholeFolders { // the store refuses these
			sim.model = newModel(all, dialect(rng.IntN(int(dialects))), sim.model.pageSize)
		}
		most, long := 1+rng.Uint64N(8), sim.model.pageSize == 100
		sim.model.inclusive, sim.model.versions = rng.IntN(2) == 0, func(key string) int {
			if long && hash(key)%197 == 0 {
				return 1300
			}
			return int(1 + hash(key)%most)
		}
	}
	sound := sim.model.dialect == faithful
	switch {
	case rng.IntN(8) == 0:
		sim.listing = Folders
	case sound && rng.IntN(2) == 0:
		sim.listing = Ranges
	case sound:
		sim.traits.Sound = rng.IntN(2) == 0
	}
	if sound && rng.IntN(3) == 0 && !versions {
		sim.model.deleted = func(key string) bool { return hash(key[:min(len(key), 3)])%3 == 0 }
		all = slices.DeleteFunc(slices.Clone(all), sim.model.deleted)
	}
	job := Job{Guide: guide, Folders: folders, Versions: versions, Work: Under("")}
	if rng.IntN(4) == 0 {
		job.Hints = randomKeys(rng)
	}
	if other := rand.New(rand.NewPCG(seed, 2)); other.IntN(3) == 0 && len(all) > 0 && !folders && !versions {
		job.Walks = Walks{}
		for range other.IntN(40) {
			key := all[other.IntN(len(all))]
			job.Walks[key[:strings.LastIndexByte(key[:other.IntN(len(key)+1)], '/')+1]] = Walk{Entered: other.IntN(9), PerPage: other.IntN(2) * other.IntN(9)}
		}
	}
	resumes, shards := rng.IntN(2)*rng.IntN(5), rng.IntN(2)*rng.IntN(8)
	methods := []Listing{Auto, Folders}
	if sound {
		methods = append(methods, Ranges)
	}
	if v.switching {
		resumes++
	}
	about := fmt.Sprintf("%d keys, glob %q, folders %v, dialect %d, page %d, concurrency %d, listing %q, %d resumes, %d shards",
		len(all), glob, folders, sim.model.dialect, sim.model.pageSize, sim.concurrency, sim.listing, resumes, shards)
	defer func() {
		if p := recover(); p != nil && trace == nil {
			err = fmt.Errorf("%s: panic: %v", about, p)
		} else if p != nil {
			panic(p)
		}
	}()

	var pages []Page
	works := sim.split(job, shards)
	for len(works) > 0 {
		if sim.stopAfter, resumes = 0, resumes-1; resumes >= 0 {
			sim.stopAfter = 1 + rng.IntN(30)
		}
		if v.switching {
			sim.listing = methods[rng.IntN(len(methods))]
		}
		job.Work, works = works[0], works[1:]
		l := sim.run(job, func(p Page) { pages = append(pages, p) })
		for _, failure := range l.Cover.Failures() {
			if sim.model.dialect < wholeFolders || !errors.Is(failure, ErrDisorder) {
				return fmt.Errorf("%s: %w", about, failure)
			}
			return nil
		}
		if sound && l.Server.Known().Fallback != "" {
			return fmt.Errorf("%s: fell back on a sound server: %s", about, l.Server.Known().Fallback)
		}
		left, redo := l.position()
		if sim.stopAfter == 0 && len(left.Units) > 0 {
			return fmt.Errorf("%s: stuck with %+v", about, left)
		}
		pages = slices.DeleteFunc(pages, func(p Page) bool { return slices.Contains(redo, p.Unit) })
		stored, err := json.Marshal(left)
		left = Work{}
		if err = errors.Join(err, json.Unmarshal(stored, &left)); err != nil {
			return err
		}
		if works = append(works, left.Divide(max(1, shards/2))...); trace != nil {
			trace("left: %s", stored)
		}
	}
	if versions {
		if pages, err = firstVersions(sim.model, pages); err != nil {
			return fmt.Errorf("%s: %w", about, err)
		}
	}
	return eachOnce(all, pages, guide, folders, about)
}

func eachOnce(all []string, pages []Page, guide globGuide, folders bool, about string) error {
	if folders {
		var names []string
		for _, key := range all {
			for name, ok := keys.ChildOf("", key); ok; name, ok = keys.ChildOf(name, key) {
				names = append(names, name)
			}
		}
		all = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	times := map[string]int{}
	for _, p := range pages {
		for _, o := range p.Objects {
			times[o.Key]++
		}
	}
	for _, key := range all {
		if n := times[key]; guide.selects(key) && n != 1 {
			return fmt.Errorf("%s: %q came %d times", about, key, n)
		}
		delete(times, key)
	}
	if len(times) > 0 {
		return fmt.Errorf("%s: invented %v", about, times)
	}
	return nil
}
