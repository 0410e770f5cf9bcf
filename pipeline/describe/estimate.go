package describe

import (
	"math"
	"slices"
	"strings"
)

// A sum is of the objects of one dataset. Short is how many of them are in folders whose end is not known.
type sum struct{ objects, bytes, short float64 }

type sums map[*entry]sum

func (s sums) add(other sums, times float64) {
	for e, o := range other {
		s[e] = sum{s[e].objects + times*o.objects, s[e].bytes + times*o.bytes, s[e].short + times*o.short}
	}
}

func (s sums) objects() (n float64) {
	for _, o := range s {
		n += o.objects
	}
	return n
}

// A mean is of the folders of one shape whose entries are known.
type mean struct {
	total sums
	n     float64
}

// estimate counts what was seen, and takes each folder that was not listed to hold what its likes do: those
// beside it, or else those anywhere.
func (s *sampler) estimate(found *catalog, report *Report) {
	var levels [][]*folder
	byPath := map[string]*folder{}
	s.top.each(func(f *folder) {
		depth := strings.Count(f.path[len(s.root):], "/")
		for len(levels) <= depth {
			levels = append(levels, nil)
		}
		levels[depth], byPath[f.path] = append(levels[depth], f), f
	})
	siblings := func(f *folder) string { return strings.TrimSuffix(f.path, f.name()+"/") + "\x00" + f.shape }
	for _, level := range slices.Backward(levels) {
		means := map[string]mean{}
		for _, f := range level {
			if f.addUp(found, report); f.listed || f.scale() > 0 || f.next != nil {
				for _, like := range []string{siblings(f), f.shape} {
					if means[like].n == 0 {
						means[like] = mean{total: sums{}}
					}
					means[like].total.add(f.sums, 1)
					means[like] = mean{means[like].total, means[like].n + 1}
				}
			}
		}
		for _, f := range level {
			like := means[siblings(f)]
			if like.n == 0 {
				like = means[f.shape]
			}
			if s.account(f, like.n > 0, report) && f.scale() == 0 && like.total.objects() > like.n*f.sums.objects() {
				f.sums = sums{}
				f.sums.add(like.total, 1/like.n)
			}
		}
	}
	for _, e := range found.entries {
		total, root := s.top.sums[e], byPath[e.folder]
		if root != nil && (root.whole || root.listed && e.loose) {
			continue
		}
		if e.Accuracy = AtLeast; 2*total.short <= total.objects {
			e.Objects, e.Bytes, e.Accuracy = max(e.Objects, int64(math.Round(total.objects))), max(e.Bytes, int64(total.bytes)), Estimate
		}
	}
	slices.Reverse(report.Unknown) // the outermost first
}

// addUp needs the sums of the subfolders.
func (f *folder) addUp(found *catalog, report *Report) {
	own := sums{}
	for key, size := range f.files {
		if e := found.count(key, size, report); e != nil {
			own[e] = sum{own[e].objects + 1, own[e].bytes + float64(size), 0}
		}
	}
	for _, sub := range f.children() {
		own.add(sub.sums, 1)
	}
	switch f.sums = own; {
	case f.listed, f.whole:
	case f.scale() > 0:
		own.add(own, f.scale()-1)
	default:
		for e, o := range own {
			own[e] = sum{o.objects, o.bytes, o.objects}
		}
	}
}

// account reports whether a folder was left unlisted, and puts it in the report if so.
func (s *sampler) account(f *folder, hasLikes bool, report *Report) bool {
	switch {
	case f.listed, f.whole:
		return false
	case f.denied:
		report.Denied = append(report.Denied, s.address(f.path))
		return false
	case f.entered():
		report.Partial++
	default:
		if report.Skipped++; !hasLikes {
			report.Unknown = append(report.Unknown, s.address(f.path))
		}
	}
	return true
}
