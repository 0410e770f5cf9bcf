package du

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/question"
)

// namedBy returns the series that resources name, as in p=a/ or p={a,b}/, in sets that have a value in the same
// columns. The sets that name the most come last. Those that can be named are null in blank.
func namedBy(sources []question.Source, blank row, all []*series) (sets [][]row, err error) {
	seen := map[pipeline.Partition]bool{}
	for _, one := range all {
		for _, v := range one.values {
			seen[v] = true
		}
	}
	with := func(r row, path string) row { return withKeys(r, blank, path, seen) }
	byColumns := map[string][]row{}
	for _, src := range sources {
		rows := []row{with(slices.Clone(blank), src.Prefix)}
		var segments []string
		if !src.Named() {
			segments = src.Pattern.Segments()
		}
		for _, segment := range segments[:max(len(segments)-1, 0)] {
			if !slices.ContainsFunc(blank, func(v pipeline.Partition) bool { return v.Null && strings.Contains(segment, v.Name+"=") }) {
				continue
			}
			folders := spelledOut(segment + "/x") // so that no path is the start of another
			if len(folders) == 0 {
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
