package du

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	gap            = "  "
	minBar, maxBar = 6, 40
	minValue       = 10 // a column is not cut to less than this
)

// A grid lays rows out in columns: values on the left, then figures.
type grid struct {
	values int // how many columns hold values
	share  int // the column of shares, or -1

	widths    []int
	hideShare bool
	second    int // the first column of a row's second line, or len(widths)
	bar       int // the width of the longest bar
}

func (g *grid) measure(cells []string) {
	if g.widths == nil {
		g.widths, g.second = make([]int, len(cells)), len(cells)
	}
	for i, cell := range cells {
		g.widths[i] = max(g.widths[i], cellWidth(cell))
	}
}

// firstLine returns the width of a row's first line, without a bar.
func (g *grid) firstLine() int {
	width := -len(gap)
	for i, w := range g.widths[:g.second] {
		if i != g.share || !g.hideShare {
			width += w + len(gap)
		}
	}
	return width
}

// fit makes the rows no wider than width, unless that is zero. Where room is short the bars go
// first, then the shares, then what follows the size goes on a second line, and then the longest
// values are cut.
func (g *grid) fit(width int) {
	if width <= 0 {
		return
	}
	if spare := width - g.firstLine() - len(gap); spare >= minBar {
		g.bar = min(spare, maxBar)
	}
	g.hideShare = g.firstLine() > width
	if afterSize := g.values + 2; g.firstLine() > width {
		g.second = min(g.second, max(afterSize, g.share+1))
	}
	for values := g.widths[:g.values]; g.firstLine() > width && slices.Max(values) > minValue; {
		values[slices.Index(values, slices.Max(values))]--
	}
}

// appendRow appends a row, with a bar of this fraction of the longest.
func (g *grid) appendRow(b []byte, cells []string, fraction float64) []byte {
	for i, width := range g.widths {
		if i == g.share && g.hideShare {
			continue
		}
		if i == g.second {
			b = append(bytes.TrimRight(b, " "), "\n"+gap...)
		}
		align := ruler.FillLeft
		if i < g.values {
			align = ruler.FillRight
		}
		b = append(append(b, align(cut(cells[i], width), width)...), gap...)
	}
	if g.bar > 0 {
		b = append(b, bar(fraction, g.bar)...)
	}
	return append(bytes.TrimRight(b, " "), '\n')
}

// ruler measures alike in every locale, so that a table does not depend on the environment.
var ruler = runewidth.Condition{StrictEmojiNeutral: true}

func cellWidth(s string) int { return ruler.StringWidth(s) }

// cut keeps the end of s, which is where folders differ.
func cut(s string, width int) string {
	if cellWidth(s) <= width {
		return s // TruncatePrefix would cut it in a column of one
	}
	return ruler.TruncatePrefix(s, width, "…")
}

func bar(share float64, width int) string {
	if share <= 0 {
		return ""
	}
	eighths := max(1, int(share*float64(width)*8+0.5))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
