package du

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// WriteTable writes the report for people, with the total last. Given the width of a terminal,
// it adds bars where there is room, and cuts the start off values that do not fit. A width of
// zero means neither. Shares and bars are of Options.Rank, or else of bytes. Of gaps it
// writes the values alone, and nothing if there are none.
func (r *Report) WriteTable(w io.Writer, width int) error {
	if r.Calendar != nil && len(r.Groups) == 0 {
		return nil
	}
	g := grid{values: max(len(r.Columns), 1), share: -1}
	if len(r.Columns) > 0 && r.Calendar == nil {
		g.share = g.values + 2
	}
	var largest int64
	for cells, amount := range r.tableRows() { // twice over, so that no row is held
		g.measure(cells)
		largest = max(largest, amount)
	}
	g.fit(width)
	out := bufio.NewWriter(w)
	var line []byte
	for cells, amount := range r.tableRows() {
		line = g.appendRow(line[:0], cells, float64(amount)/float64(max(largest, 1)))
		_, _ = out.Write(line) // Flush reports any failure
	}
	return out.Flush()
}

// tableRows yields the cells of each row, and the amount that its bar shows.
func (r *Report) tableRows() iter.Seq2[[]string, int64] {
	return func(yield func([]string, int64) bool) {
		if !yield(r.header(), 0) {
			return
		}
		for _, g := range r.Groups {
			if !yield(r.cells(g, labels(g.Values)...), r.rank.of(g.Usage)) {
				return
			}
		}
		if r.RestGroups > 0 && !yield(r.cells(r.Rest, "("+humanize.Comma(int64(r.RestGroups))+" more)"), r.rank.of(r.Rest.Usage)) {
			return
		}
		if r.Calendar == nil {
			yield(r.cells(r.Total, "total"), 0)
		}
	}
}

func (r *Report) header() []string {
	var cells []string
	for _, name := range r.Columns {
		cells = append(cells, text.Visible(name))
	}
	if cells == nil {
		cells = []string{""} // above "total"
	}
	if r.Calendar != nil {
		return cells
	}
	cells = append(cells, "objects", "size")
	if len(r.Columns) > 0 {
		cells = append(cells, "share")
	}
	if r.wide && r.billed {
		cells = append(cells, "billed")
	}
	if r.wide {
		cells = append(cells, "mean", "oldest", "newest")
	}
	return cells
}

func (r *Report) cells(g Group, labels ...string) []string {
	if r.Calendar != nil {
		return labels
	}
	const figures = 7
	values := max(len(r.Columns), 1)
	cells := make([]string, values, values+figures)
	copy(cells, labels)
	cells = append(cells, humanize.Comma(g.Objects), size(g.Bytes))
	if len(r.Columns) > 0 {
		cells = append(cells, fmt.Sprintf("%.1f%%", 100*float64(r.rank.of(g.Usage))/float64(max(r.rank.of(r.Total.Usage), 1))))
	}
	if r.wide && r.billed {
		cells = append(cells, size(g.Billed))
	}
	if r.wide {
		cells = append(cells, size(g.mean()), date(g.Oldest), date(g.Newest))
	}
	return cells
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func date(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.DateOnly)
}

func labels(values []pipeline.Partition) []string {
	labels := make([]string, len(values))
	for i, v := range values {
		switch {
		case v.Null:
			labels[i] = "(null)"
		case v.Value == "" || v.Value == "total" || v.Value[0] == '(' || strings.TrimSpace(v.Value) != v.Value:
			labels[i] = fmt.Sprintf("%q", v.Value)
		default:
			labels[i] = text.Visible(v.Value)
		}
	}
	return labels
}
