package du

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

//go:embed page.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageText)) })

// These bound the page's size: the rows of a table, the bytes of a name, and the cells of a setting.
const maxRows, shownFolders, maxName, maxSetting = 20, 12, 160, 400

// short keeps the end of a long name.
func short(name string) string {
	if len(name) <= maxName {
		return name
	}
	return "…" + strings.ToValidUTF8(name[len(name)-maxName:], "")
}

// An overview is what Options.Page adds up besides the groups.
type overview struct {
	folders          forest
	class, age, size *adder
	asked            []fact
	listed           time.Time
}

func newOverview(now time.Time) *overview {
	by := func(name string) *adder { return newAdder(Options{By: []string{name}, Now: now}) }
	v := &overview{folders: forest{known: map[string]*folder{}}, class: by(StorageClass), age: by(Age), size: by(Size), listed: now}
	v.class.Rank = Bytes
	return v
}

func (v *overview) add(objects []pipeline.Object) {
	v.folders.add(objects)
	v.class.add(objects)
	v.age.add(objects)
	v.size.add(objects)
}

// note records what was asked, and what that hid.
func (v *overview) note(q *question.Question, r pipeline.Report) {
	var resources, hidden []string
	for _, src := range q.Asked() {
		resources = append(resources, src.String())
	}
	for _, h := range r.Hidden {
		if h.Objects > 0 {
			hidden = append(hidden, fmt.Sprintf("%s (%s)", h.Exclusion, size(h.Bytes)))
		}
	}
	versions := "current only"
	if q.Versions {
		versions = "all, with delete markers"
	}
	for _, f := range []fact{
		{"Asked for", strings.Join(resources, ", ")}, {"Layout", q.Dataset.Layout}, {"Where", q.Dataset.Where}, {"Where", q.Where}, {"Filter", q.Filter},
		{"Since", q.Since}, {"Until", q.Until}, {"As of", q.AsOf}, {"Versions", versions},
		{"Excluded", strings.Join(hidden, ", ")}, {"Not listed", strings.Join(r.Unlisted, ", ")},
	} {
		if f.Value != "" {
			v.asked = append(v.asked, fact{f.Name, ruler.Truncate(text.Visible(fmt.Sprintf("%.4000s", f.Value)), maxSetting, "…")})
		}
	}
	v.listed = r.Time
}

type fact struct{ Name, Value string }

type chart struct {
	Title, Of string
	Rows      []chartRow
}

type chartRow struct {
	Name, Objects, Size, Share string
	Bar                        float64 // in per cent
	Rest                       bool
}

// page is what the template is given.
type page struct {
	Title, Listed   string
	Partial, Billed bool
	Inexact         bool
	Totals, Asked   []fact
	Maps            []treemap
	Charts          []chart
}

// WriteHTML writes one page, which has no script and loads nothing: the totals, a treemap of the largest
// folders, and the bytes by storage class, age and size, and by the columns. It needs Options.Page.
func (r *Report) WriteHTML(w io.Writer) error {
	if r.page == nil {
		return refusal.Errorf("the report has no page: set Options.Page")
	}
	return pageTemplate().Execute(w, r.page)
}

func (v *overview) page(r *Report) *page {
	top := v.folders.tree()
	p := &page{
		Title: short(text.Visible(top.address)), Partial: !r.Complete, Billed: r.billed, Asked: v.asked,
		Totals: []fact{{"Stored", size(r.Total.Bytes)}, {"Objects", humanize.Comma(r.Total.Objects)}},
	}
	if r.Total.Objects == 0 {
		p.Title = "No objects"
	}
	if p.Title = cmp.Or(p.Title, "Several buckets"); !v.listed.IsZero() {
		p.Listed = v.listed.UTC().Format("2 January 2006, 15:04 UTC")
	}
	if r.billed {
		p.Totals = append(p.Totals, fact{"Billed as", size(r.Total.Billed)})
	}
	p.Totals = append(p.Totals, fact{"Mean size", size(r.Total.mean())})
	if len(top.kids) > 0 && top.Bytes > 0 {
		p.Maps = []treemap{drawTreemap(top, "wide", 960, 440), drawTreemap(top, "medium", 620, 440), drawTreemap(top, "narrow", 340, 420)}
		p.Inexact = v.folders.forgotten != nil
		folders := chart{Title: "By folder", Of: "Folder"}
		for _, f := range top.largest(shownFolders) {
			row := r.chartRow(text.Visible(f.name(top)), f.Usage, f.address == "")
			row.Objects, row.Size = f.sign()+row.Objects, f.sign()+row.Size
			folders.Rows = append(folders.Rows, row)
		}
		p.Charts = append(p.Charts, folders)
	}
	if r.Total.Objects > 0 {
		p.Charts = append(p.Charts, v.class.report().chart("By storage class", "Class"), v.age.report().chart("By age", "Modified"), v.size.report().chart("By object size", "Each"))
		if names := short(text.Visible(strings.Join(r.Columns, ", "))); names != "" {
			p.Charts = append(p.Charts, r.chart("By "+names, "Group"))
		}
	}
	return p
}

func (r *Report) chart(title, of string) chart {
	c, rest := chart{Title: title, Of: of}, r.Total.Usage
	for _, g := range r.Groups[:min(len(r.Groups), maxRows)] {
		name := strings.Join(labels(g.Values), ", ")
		if v := g.Values[0]; len(g.Values) == 1 && v.Null {
			name = "not given"
		} else if len(g.Values) == 1 && v.Name == Age {
			name = strings.NewReplacer("-", "–", "d+", "+ days ago", "d", " days ago").Replace(name)
		} else if len(g.Values) == 1 && v.Name == Size {
			name = strings.NewReplacer("-", "–", "KiB", " KiB", "MiB", " MiB", "GiB", " GiB", "B", " B").Replace(name)
		}
		c.Rows = append(c.Rows, r.chartRow(name, g.Usage, false))
		rest = Usage{rest.Objects - g.Objects, rest.Bytes - g.Bytes}
	}
	if rest.Objects > 0 {
		c.Rows = append(c.Rows, r.chartRow("all else", rest, true))
	}
	return c
}

func (r *Report) chartRow(name string, u Usage, rest bool) chartRow {
	share := 100 * float64(u.Bytes) / float64(max(r.Total.Bytes, 1))
	row := chartRow{short(name), humanize.Comma(u.Objects), size(u.Bytes), fmt.Sprintf("%.1f%%", share), tenth(share), rest}
	if u.Bytes > 0 && share < 0.1 {
		row.Share = "<0.1%"
	}
	return row
}
