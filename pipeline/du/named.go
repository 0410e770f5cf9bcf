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
func namedBy(sources []question.Source, blank []pipeline.Partition, all []*series) (sets [][][]pipeline.Partition, _ error) {
	seen := map[pipeline.Partition]bool{}
	for _, one := range all {
		for _, v := range one.values {
			seen[v] = true
		}
	}
	byColumns := map[string][][]pipeline.Partition{}
	for _, src := range sources {
		rows := [][]pipeline.Partition{withKeys(blank, blank, src.Prefix, seen)}
		var segments []string
		if !src.Named() {
			segments = src.Pattern.Segments()
		}
		for _, segment := range segments[:max(len(segments)-1, 0)] {
			if !slices.ContainsFunc(blank, func(v pipeline.Partition) bool { return v.Null && strings.Contains(segment, v.Name+"=") }) {
				continue
			}
			folders := spelledOut(segment + "/x") // so that no path is the start of another
			if len(folders)*len(rows) > maxGaps {
				return nil, errTooManyGaps
			} else if len(folders) == 0 {
				continue
			}
			var product [][]pipeline.Partition
			for _, row := range rows {
				for _, folder := range folders {
					product = append(product, withKeys(row, blank, folder, seen))
				}
			}
			rows = product
		}
		for _, row := range rows {
			var columns []int
			for i, v := range row {
				if v != blank[i] {
					columns = append(columns, i)
				}
			}
			if id := fmt.Sprintf("%04d%v", len(columns), columns); len(columns) > 0 {
				byColumns[id] = append(byColumns[id], row)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byColumns)) {
		sets = append(sets, byColumns[id])
	}
	return sets, nil
}

// withKeys returns row with the values that the folders of a path give it.
func withKeys(row, blank []pipeline.Partition, path string, seen map[pipeline.Partition]bool) []pipeline.Partition {
	row = slices.Clone(row)
	folders := strings.Split(path, "/")
	for _, folder := range folders[:len(folders)-1] {
		name, raw, isKey := strings.Cut(folder, "=")
		i := slices.Index(blank, pipeline.Partition{Name: name, Null: true})
		if !isKey || i < 0 || raw == "__HIVE_DEFAULT_PARTITION__" || raw == "null" && seen[blank[i]] {
			continue
		}
		row[i] = pipeline.Partition{Name: name, Value: raw}
		if value, err := url.PathUnescape(raw); err == nil {
			row[i].Value = value
		}
		if value, err := url.QueryUnescape(raw); err == nil && seen[pipeline.Partition{Name: name, Value: value}] { // as Iceberg writes a space
			row[i].Value = value
		}
	}
	return row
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
