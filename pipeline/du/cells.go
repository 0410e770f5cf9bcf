package du

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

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
