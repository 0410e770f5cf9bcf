package du

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

// namedBy returns the series that resources name, as in p=a/, p={a,b}/ or a layout's {a,b}/, in sets that have a value in the same
// columns. The sets that name the most come last. Those that can be named are null in blank.
func (a *adder) namedBy(blank row, all []*series) (sets [][]row, err error) {
	seen := map[pipeline.Partition]bool{}
	for _, one := range all {
		for _, v := range one.values {
			seen[v] = true
		}
	}
	byColumns := map[string][]row{}
	for _, src := range a.sources {
		scope := src.Scope()
		scope.Segments = cmp.Or(scope.Segments, a.segments) // under **, the keys tell where a partition path lies
		rows, judge := []row{slices.Clone(blank)}, a.plan.NewJudge(scope)
		segments := strings.Split(match.Quote(src.Prefix), "/")
		if segments = segments[:len(segments)-1]; !src.Named() {
			segments = append(segments, src.Pattern.Segments()...)
		}
		placed := true // it is known how many folders lie above
		for i, segment := range segments {
			head := spelledHead.FindString(segment)
			whole := head == segment && i < len(segments)-1 // a folder's name
			with := func(r row, path string) row {
				if placed {
					r = withBound(r, blank, judge.Binds(segments[:i], strings.TrimSuffix(path, "/x"), whole))
				}
				if whole {
					r = withKeys(r, blank, path, seen)
				}
				return r
			}
			placed = placed && segment != "**" && !strings.Contains(segment, "/")
			folders := spelledOut(head + "/x") // so that no path is the start of another
			if !slices.ContainsFunc(folders, func(path string) bool { return !slices.Equal(with(slices.Clone(blank), path), blank) }) {
				continue
			}
			if rows, err = product(rows, folders, with); err != nil {
				return nil, err
			}
		}
		for _, r := range rows {
			var columns []int
			for i, v := range r {
				if v != blank[i] {
					columns = append(columns, i)
				}
			}
			if id := fmt.Sprintf("%04d%v", len(columns), columns); len(columns) > 0 {
				byColumns[id] = append(byColumns[id], r)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byColumns)) {
		sets = append(sets, byColumns[id])
	}
	return sets, nil
}

// spelledHead is the part of a segment before its first wildcard.
var spelledHead = regexp.MustCompile(`^(\[[^]]\]|[^*?[])*`)

// withBound gives r those of the path keys that can be named.
func withBound(r, blank row, parts []pipeline.Partition) row {
	for _, part := range parts {
		if i := slices.Index(blank, pipeline.Partition{Name: part.Name, Null: true}); i >= 0 {
			r[i] = part
		}
	}
	return r
}

// withKeys gives r the values that the folders of a path have.
func withKeys(r, blank row, path string, seen map[pipeline.Partition]bool) row {
	folders := strings.Split(path, "/")
	for _, folder := range folders[:len(folders)-1] {
		name, raw, isKey := strings.Cut(folder, "=")
		i := slices.Index(blank, pipeline.Partition{Name: name, Null: true})
		if !isKey || i < 0 || raw == "__HIVE_DEFAULT_PARTITION__" || raw == "null" && seen[blank[i]] {
			continue
		}
		r[i] = pipeline.Partition{Name: name, Value: raw}
		if value, err := url.PathUnescape(raw); err == nil {
			r[i].Value = value
		}
		if value, err := url.QueryUnescape(raw); err == nil && seen[pipeline.Partition{Name: name, Value: value}] { // as Iceberg writes a space
			r[i].Value = value
		}
	}
	return r
}

// spelledOut returns the paths that a glob matches, or none if it has a wildcard. It stops past maxGaps.
func spelledOut(glob string) (paths []string) {
	p, err := match.Parse(glob)
	if err != nil || !p.Finite() {
		return nil
	}
	m := match.NewMatcher(p)
	for open := []string{""}; len(open) > 0 && len(paths) <= maxGaps; {
		prefix := open[len(open)-1]
		if open = open[:len(open)-1]; m.Match(prefix) >= 0 {
			paths = append(paths, prefix)
		}
		_, next := m.Below(prefix)
		for _, text := range next {
			open = append(open, prefix+text)
		}
	}
	return paths
}
