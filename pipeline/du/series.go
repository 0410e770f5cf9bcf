package du

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/pipeline"
)

// A row has a value for each column.
type row = []pipeline.Partition

// product returns each of the rows with each of the values.
func product(rows []row, values []string, with func(row, string) row) (all []row, _ error) {
	if len(rows)*len(values) > maxGaps {
		return nil, errTooManyGaps
	}
	for _, r := range rows {
		for _, value := range values {
			all = append(all, with(slices.Clone(r), value))
		}
	}
	return all, nil
}

// A series is the groups that differ only in their date.
type series struct {
	values row         // of any one of them
	dates  []time.Time // in order; nil if it is expected and never came
}

// idOf returns the id of the values in some columns.
func idOf(values row, in func(column int) bool) string {
	var id []byte
	for i, v := range values {
		if in(i) {
			id = new(column).appendValue(id, v.Value, v.Null)
		}
	}
	return string(id)
}

func (s spelling) beside(column int) bool { return !slices.Contains(s.columns, column) }

// series sorts the groups out, and warns of those that have no date.
func (r *Report) series(s spelling) (all []*series) {
	index := map[string]*series{}
	undated, example := 0, ""
	for _, g := range r.Groups {
		t, ok := s.read(g.Values)
		if !ok {
			if undated++; undated == 1 {
				example = strings.Join(labels(g.Values), " ")
			}
			continue
		}
		id := idOf(g.Values, s.beside)
		if index[id] == nil {
			index[id] = &series{values: g.Values}
			all = append(all, index[id])
		}
		index[id].dates = append(index[id].dates, t)
	}
	for _, one := range all {
		slices.SortFunc(one.dates, time.Time.Compare)
	}
	if undated > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("groups that name no %s fill no gap: %d, such as %s", unitNames[s.unit], undated, example))
	}
	return all
}

// expect adds the series that the filter or a resource names and no object has, with null for what it does not name. Of the
// columns that it confines to some values, each combination is expected.
func (a *adder) expect(all []*series, s spelling) ([]*series, error) {
	blank := make(row, len(a.readers))
	for i, c := range a.readers {
		blank[i] = pipeline.Partition{Name: c.name, Null: s.beside(i)}
	}
	sets := [][]row{{blank}} // in each, the same columns have a value
	for i, c := range a.readers {
		if !s.beside(i) {
			continue
		}
		seen := map[string]bool{}
		for _, one := range all {
			seen[one.values[i].Value] = true
		}
		values, only := a.plan.Named(c.name, seen)
		if len(values) == 0 {
			continue
		}
		set := 0
		if !only {
			set, sets = len(sets), append(sets, []row{blank})
		}
		var err error
		sets[set], err = product(sets[set], values, func(r row, value string) row {
			r[i] = pipeline.Partition{Name: c.name, Value: value}
			return r
		})
		if err != nil {
			return nil, err
		}
	}
	inResources, err := a.namedBy(blank, all)
	if err != nil {
		return nil, err
	}
	for _, rows := range slices.Backward(append(sets, inResources...)) {
		named := func(i int) bool { return s.beside(i) && !rows[0][i].Null }
		have := map[string]bool{}
		for _, one := range all {
			have[idOf(one.values, named)] = true
		}
		for _, r := range rows {
			if id := idOf(r, named); !have[id] {
				have[id] = true
				all = append(all, &series{values: r})
			}
		}
	}
	slices.SortFunc(all, func(x, y *series) int { return strings.Compare(idOf(x.values, s.beside), idOf(y.values, s.beside)) })
	return all, nil
}
