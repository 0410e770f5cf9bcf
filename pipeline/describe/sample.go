package describe

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune/infer"
)

// A purpose is why a request is wanted. Those of an earlier one go first.
type purpose int

const (
	breadth   purpose = iota // it may show a dataset that has not been seen
	ends                     // it leads to a dataset's first or last date
	otherEnds                // the same, under another value of a key
	size                     // it improves an estimate
)

const (
	// Each round of requests is one round trip. Those for size alone stop sooner.
	mostRounds, sizeRounds = 24, 12
	// A folder that has more words in it than this is taken to have one for each customer or the like.
	mostWords = 64
	// So many folders of one shape are entered for breadth, if they are numbered and if they are words.
	numberedPicks, wordPicks = 3, 10
)

// A want is a request that could be made.
type want struct {
	lister.Peek
	of      *folder
	purpose purpose
	turn    int // among those of its purpose
}

// A sampler chooses the requests, a round at a time, and keeps what they show as a tree.
type sampler struct {
	place
	lister *lister.Lister
	budget int64
	top    *folder
	picks  map[string]int  // by shape
	large  map[string]bool // the shapes of which some folder is known to have more than a page
	wants  []want
}

func (s *sampler) run(ctx context.Context) error {
	more := bits.Len64(uint64(s.budget / (2 * DefaultRequests))) // a larger budget buys more rounds too
	for round := range mostRounds << more {
		wants := s.choose(round >= sizeRounds<<more)
		if len(wants) == 0 {
			break
		}
		pages, errs := make([]lister.Glimpse, len(wants)), make([]error, len(wants))
		var wg sync.WaitGroup
		for i, w := range wants {
			w.Bucket, w.Root = s.bucket, s.root
			wg.Go(func() { pages[i], errs[i] = s.lister.Peek(ctx, w.Peek) })
		}
		wg.Wait()
		for i, w := range wants {
			switch err := errs[i]; {
			case err == nil:
				s.take(w, pages[i])
			case round == 0, ctx.Err() != nil:
				return err
			case errors.Is(err, lister.ErrRequestLimit): // retries have used it up
			case w.After != "":
				w.of.seeks.failed = true
			case errors.Is(err, lister.ErrDenied):
				w.of.denied = true
			default:
				return err
			}
		}
	}
	s.choose(true) // gives the last folders their shapes
	return nil
}

// choose returns the next round. While there is better to do, it leaves the requests for size a share of what remains.
func (s *sampler) choose(late bool) (round []want) {
	s.wants = nil
	s.visit(s.top, breadth, untimed)
	turns := map[string]int{}
	for i := range s.wants { // the top folders take turns for breadth, and the shapes for the rest
		w := &s.wants[i]
		group := w.of.shape
		if w.purpose == breadth {
			group, _, _ = strings.Cut(group, "/")
		}
		group += strconv.Itoa(int(w.purpose))
		w.turn, turns[group] = turns[group], turns[group]+1
	}
	slices.SortStableFunc(s.wants, func(a, b want) int { return cmp.Or(int(a.purpose-b.purpose), a.turn-b.turn) })
	left := int(s.budget - s.lister.Stats().Requests)
	room := map[purpose]int{breadth: (left + 1) / 2, ends: (left + 1) / 2, otherEnds: left / 5, size: left / 10}
	if len(s.wants) > 0 && s.wants[0].purpose >= otherEnds {
		room[otherEnds], room[size] = (left+1)/2, max(left/2, min(left, 16))
	}
	for _, w := range s.wants {
		if room[w.purpose]--; room[w.purpose] >= 0 && len(round) < left && (w.purpose < size || !late) {
			round = append(round, w)
		}
	}
	return round
}

// An end says which of a dataset's dates a folder leads to.
type end int

const (
	untimed end = iota // neither it nor one above it is a time
	either
	earliest
	latest
)

// visit notes what is wanted of a folder, and of those below it.
func (s *sampler) visit(f *folder, why purpose, side end) {
	timed := side != untimed
	if f != s.top && s.hidden.Covers(f.path[len(s.root):]) >= 0 {
		f.whole = true
	}
	if !f.whole && !f.listed && !f.denied {
		s.want(f, why)
	}
	if f.pick > 1 {
		why = max(why, otherEnds)
	}
	whole := f.listed
	for _, like := range s.classes(f) {
		names := make([]string, len(like))
		for i, sub := range like {
			names[i] = sub.name()
		}
		first, last, isTime := infer.Ends(names, timed, s.now)
		enough := int64(len(slices.DeleteFunc(slices.Clone(like), (*folder).entered))) > s.budget
		for nth, i := range spread(len(like)) {
			sub, its := like[i], size
			switch picks := s.picks[sub.shape]; {
			case isTime && (i == first && side != latest || i == last && side != earliest), timed && !isTime && i == 0:
				its = max(why, ends)
			case isTime, timed, sub.whole:
			case sub.pick == 0 && f.pick > 1 && i == 0:
				sub.pick, its = f.pick, otherEnds
			case sub.pick == 0 && (picks < numberedPicks && len(like) > 1 || picks == 0 || picks < wordPicks && strings.HasSuffix(sub.shape, "*/")):
				sub.pick, s.picks[sub.shape] = picks+1, picks+1
				fallthrough
			case sub.pick > 0:
				if its = breadth; sub.entered() && sub.pick > 1 {
					its = otherEnds
				}
			}
			switch {
			case its == size && enough && int64(nth) > s.budget/3 && !sub.entered(): // more of them would tell little
			case !isTime, side > either:
				s.visit(sub, its, side)
			case first == last:
				s.visit(sub, its, either)
			case i == first:
				s.visit(sub, its, earliest)
			default:
				s.visit(sub, its, latest)
			}
			whole = whole && sub.whole
		}
	}
	f.whole = f.whole || whole
}

// spread returns the numbers below n, so that the first few are far apart: the first, the last, the middle.
func spread(n int) []int {
	order, width := []int{0}, bits.Len(uint(n))
	if n > 1 {
		order = append(order, n-1)
	}
	for i := uint(1); i < 1<<width; i++ {
		if at := int(bits.Reverse(i) >> (bits.UintSize - width)); at < n-1 {
			order = append(order, at)
		}
	}
	return order
}

// classes gives the subfolders their shapes, and returns them by those.
func (s *sampler) classes(f *folder) (classes [][]*folder) {
	children, index := f.children(), map[string]int{}
	for _, sub := range children {
		sub.shape = f.shape + infer.Class(sub.name()) + "/"
		if _, known := index[sub.shape]; !known {
			index[sub.shape] = len(classes)
			classes = append(classes, nil)
		}
		classes[index[sub.shape]] = append(classes[index[sub.shape]], sub)
	}
	if len(classes) <= mostWords {
		return classes
	}
	for _, sub := range children {
		sub.shape = f.shape + "*/"
	}
	return [][]*folder{children}
}

// want asks for a new folder flat, which shows its keys at once and may be all of it, unless its likes are too large for that.
func (s *sampler) want(f *folder, why purpose) {
	peek := lister.Peek{Prefix: f.path, Level: f.entered() || f.asked || why > breadth && s.large[f.shape]}
	s.large[f.shape] = s.large[f.shape] || f.asked && len(f.folders) > 0
	if f.next != nil {
		seeking := f.seeks != nil && !f.seeks.failed
		for _, probe := range f.seeks.probes(why) {
			s.wants = append(s.wants, want{Peek: probe, of: f, purpose: max(why, ends)})
		}
		if peek, why = *f.next, max(why, ends); seeking || !f.dated {
			why = size
		}
		if f.scale() > sizeRounds && why == size { // its end is out of reach
			return
		}
	}
	s.wants = append(s.wants, want{Peek: peek, of: f, purpose: why})
}

// take adds a page to the tree.
func (s *sampler) take(w want, page lister.Glimpse) {
	f, passed := w.of, map[*folder]bool{}
	for _, o := range page.Objects {
		f.add(o, func(sub *folder) { passed[sub] = true })
	}
	for sub := range passed {
		if !page.Level && (page.Token == "" || page.Last != "" && !strings.HasPrefix(page.Last, sub.path)) {
			sub.listed, sub.whole = true, true
		}
	}
	if w.After != "" {
		f.seeks.take(w.Peek, page)
		f.expected = f.seeks.expected()
		return
	}
	if f.asked, f.next = true, nil; page.Token == "" || page.Token == w.Token {
		f.listed = page.Token == ""
		f.denied = !f.listed
		return
	} else if page.Level || len(f.folders) == 0 {
		w.Token = page.Token
		f.next = &w.Peek
	}
	if f.next == nil || len(page.Objects) == 0 {
		return
	}
	first, last := page.Objects[0].Key[len(f.path):], page.Objects[len(page.Objects)-1].Key[len(f.path):]
	_, stamped := infer.StampOf(strings.TrimSuffix(last, "/"), s.now)
	if f.dated = stamped; stamped && page.Seeks && f.seeks == nil && last != keypath.Folder(last) {
		f.seeks = &seeker{folder: f.path, now: s.now}
		f.seeks.take(w.Peek, page)
	} else if page.Last != "" || page.Seeks {
		f.expected = cmp.Or(f.expected, byHashes(first, last, len(page.Objects)))
	}
}

var hashed = regexp.MustCompile(`^[0-9a-f]{8}[-0-9a-f]{4}`)

// byHashes returns how many names there are, if those of a first page are hashes, which are spread evenly. Otherwise it returns 0.
func byHashes(first, last string, n int) float64 {
	if !hashed.MatchString(first) || !hashed.MatchString(last) || !strings.ContainsAny(first[:12]+last[:12], "abcdef") {
		return 0
	}
	from, _ := strconv.ParseUint(first[:8], 16, 32)
	to, _ := strconv.ParseUint(last[:8], 16, 32)
	if 20*from >= to {
		return 0
	}
	return float64(n) * (1 << 32) / float64(to)
}
