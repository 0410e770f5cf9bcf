package describe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/s3scan/s3scan/pipeline/internal/text"
)

var kindNames = map[Kind]string{
	Hive: "Hive partitions", Logs: "logs in a built-in layout", DateFolders: "dates in folders", DateNames: "dates in file names",
	Delta: "a Delta table", Iceberg: "an Iceberg table", Hudi: "a Hudi table", Plain: "plain files",
}

// WriteJSONL writes a line for each dataset.
func (r *Report) WriteJSONL(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, d := range r.Datasets {
		if err := enc.Encode(d); err != nil {
			return err
		}
	}
	return nil
}

// WriteText writes a paragraph for each dataset, for people. Its commands are quoted for a POSIX shell.
func (r *Report) WriteText(w io.Writer) error {
	var b strings.Builder
	line := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&b, "  %-7s  %s\n", label, value)
		}
	}
	for i, d := range r.Datasets {
		if i > 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "%s  %s\n", text.Visible(d.Root), kindNames[d.Kind])
		label := "keys"
		for _, k := range d.PathKeys {
			line(label, text.Visible(k.Name)+": "+list(k.Values, k.More))
			label = ""
		}
		line("dates", d.dates())
		line("files", d.files())
		line("example", text.Visible(d.Example))
		switch {
		case d.Kind == Delta, d.Kind == Iceberg, d.Kind == Hudi:
			line("note", "only the table's log knows which of these files are live")
		case len(d.Args) == 0:
			line("note", "no command was found that selects these files and no others")
		}
		for _, note := range d.Notes {
			line("note", text.Visible(note))
		}
		if d.OtherDate != nil {
			line("note", "the last command goes by the other date")
		}
		if d.MonthFirst != nil {
			line("note", "the sample cannot tell the day from the month: the dates above and the first command have the day first")
		}
		for _, args := range [][]string{d.Args, d.MonthFirst, d.OtherDate} {
			if len(args) > 0 {
				fmt.Fprintf(&b, "  scan %s\n", text.ShellWords(args...))
			}
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func list(values []string, more bool) string {
	var words []string
	for _, v := range values {
		words = append(words, cmp.Or(text.Visible(v), `""`))
	}
	if more {
		words = append(words, "...")
	}
	return strings.Join(words, ", ")
}

func (d Dataset) dates() string {
	layout := time.DateOnly
	if d.First.IsZero() {
		return ""
	} else if day := 24 * time.Hour; !d.First.Truncate(day).Equal(d.First) || !d.Last.Truncate(day).Equal(d.Last) {
		layout = "2006-01-02T15:04"
	}
	dates := d.First.Format(layout) + " to " + d.Last.Format(layout)
	if d.Accuracy != Exact {
		dates += ", as far as seen"
	}
	return dates
}

func (d Dataset) files() string {
	objects, bytes := d.Objects, humanize.IBytes(uint64(max(d.Bytes, 0)))
	if d.Accuracy == Estimate { // an estimate has two digits
		step := int64(math.Pow10(max(0, len(fmt.Sprint(objects))-2)))
		objects = (objects + step/2) / step * step
	}
	files := map[Accuracy]string{Estimate: "about ", AtLeast: "at least "}[d.Accuracy] + humanize.Comma(objects)
	if d.Bytes > 0 {
		files += ", " + bytes
	}
	if d.Accuracy == Estimate {
		files += " (an estimate from " + humanize.Comma(d.Seen) + ")"
	}
	if len(d.Types) > 0 {
		files += ": " + list(d.Types, false)
	}
	return files
}

// Summary says, for people, what the description rests on and what it did not see.
func (r *Report) Summary() []string {
	some := func(folders []string) string {
		return list(folders[:min(len(folders), mostValues)], len(folders) > mostValues)
	}
	lines := []string{english.Plural(len(r.Datasets), "dataset", "") + ", from " + english.Plural(int(r.Seen), "object", "")}
	if r.Requests > 0 {
		lines[0] += " in " + english.Plural(int(r.Requests), "request", "")
	}
	var unseen []string
	if r.Skipped > 0 {
		unseen = append(unseen, english.Plural(r.Skipped, "folder", ""))
	}
	if r.Partial > 0 {
		unseen = append(unseen, "the rest of "+english.Plural(r.Partial, "folder", ""))
	}
	if unseen != nil {
		lines = append(lines, "not seen: "+strings.Join(unseen, ", and ")+"; for more, describe one root, or raise --max-requests")
	}
	if len(r.Unknown) > 0 {
		lines = append(lines, "in no estimate: "+some(r.Unknown))
	}
	if len(r.Denied) > 0 {
		lines = append(lines, "could not be listed: "+some(r.Denied))
	}
	if r.Stray > 0 {
		lines = append(lines, "in no dataset: "+english.Plural(int(r.Stray), "object", "")+" unlike those of the sample")
	}
	if r.Hidden > 0 {
		lines = append(lines, "not counted: "+english.Plural(int(r.Hidden), "object", "")+" such as _SUCCESS, unfinished work and tables' logs")
	}
	return lines
}
