package du

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// rows returns what a program gets: the groups, or the total if there are no columns. Adding
// up a column then never counts an object twice.
func (r *Report) rows() []Group {
	if len(r.Columns) == 0 {
		return []Group{r.Total}
	}
	return r.Groups
}

// figures returns the names of what follows the values in a row.
func (r *Report) figures() []string {
	if r.wide && r.billed {
		return []string{"objects", "bytes", "mean_bytes", "oldest", "newest", "billed_bytes"}
	} else if r.wide {
		return []string{"objects", "bytes", "mean_bytes", "oldest", "newest"}
	}
	return []string{"objects", "bytes"}
}

// appendTime appends t in RFC 3339 form between quotes, or none if it is zero.
func appendTime(b []byte, t time.Time, quote, none string) []byte {
	if t.IsZero() {
		return append(b, none...)
	}
	return append(t.AppendFormat(append(b, quote...), time.RFC3339), quote...)
}

// names returns the columns' names, with underscores before any that the figures have taken.
func (r *Report) names() []string {
	names := slices.Clone(r.Columns)
	for i, name := range names {
		if slices.Contains(r.figures(), name) {
			for name = "_" + name; slices.Contains(names, name); {
				name = "_" + name
			}
			names[i] = name
		}
	}
	return names
}

// WriteCSV writes a header and a row for each group, or one row for the total if there are no
// columns: the values, then objects and bytes, and under Options.Wide mean_bytes, oldest, newest and, where it is
// known, billed_bytes. A null is an empty cell, and an empty value is "". A value that a spreadsheet could run as a
// formula, or that starts with an apostrophe, gets an apostrophe in front.
func (r *Report) WriteCSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	var b []byte
	for _, name := range r.names() {
		b = append(text.AppendGuardedCSV(b, name), ',')
	}
	b = append(b, strings.Join(r.figures(), ",")+"\n"...)
	for _, g := range r.rows() {
		_, _ = out.Write(b) // Flush reports any failure
		b = b[:0]
		for _, v := range g.Values {
			if v.Value == "" && !v.Null {
				b = append(b, `""`...)
			}
			b = append(text.AppendGuardedCSV(b, v.Value), ',')
		}
		b = append(strconv.AppendInt(b, g.Objects, 10), ',')
		b = strconv.AppendInt(b, g.Bytes, 10)
		if r.wide {
			b = strconv.AppendInt(append(b, ','), g.mean(), 10)
			b = appendTime(append(b, ','), g.Oldest, "", "")
			b = appendTime(append(b, ','), g.Newest, "", "")
		}
		if r.wide && r.billed {
			b = strconv.AppendInt(append(b, ','), g.Billed, 10)
		}
		b = append(b, '\n')
	}
	_, _ = out.Write(b)
	return out.Flush()
}

// WriteJSONL writes the rows of WriteCSV as a JSON object each, with the values unguarded.
func (r *Report) WriteJSONL(w io.Writer) error {
	out, names := bufio.NewWriter(w), r.names()
	var b []byte
	for _, g := range r.rows() {
		b = append(b[:0], '{')
		for i, v := range g.Values {
			b = text.AppendJSON(append(b, '"'), names[i])
			if v.Null {
				b = append(b, `":null,`...)
			} else {
				b = append(text.AppendJSON(append(b, `":"`...), v.Value), `",`...)
			}
		}
		b = strconv.AppendInt(append(b, `"objects":`...), g.Objects, 10)
		b = strconv.AppendInt(append(b, `,"bytes":`...), g.Bytes, 10)
		if r.wide {
			b = strconv.AppendInt(append(b, `,"mean_bytes":`...), g.mean(), 10)
			b = appendTime(append(b, `,"oldest":`...), g.Oldest, `"`, "null")
			b = appendTime(append(b, `,"newest":`...), g.Newest, `"`, "null")
		}
		if r.wide && r.billed {
			b = strconv.AppendInt(append(b, `,"billed_bytes":`...), g.Billed, 10)
		}
		_, _ = out.Write(append(b, "}\n"...)) // Flush reports any failure
	}
	return out.Flush()
}
