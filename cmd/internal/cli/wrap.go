package cli

import (
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
)

// minRoom is the narrowest column that text is easy to read in.
const minRoom = 28

// spacedWord is a word and the spaces before it.
var spacedWord = regexp.MustCompile(` *[^ ]+`)

// Wrap returns lead and then text, broken at spaces to fit width, with no final newline. Later
// lines start below the first, and if lead leaves too little room all of text goes beneath it. A
// word is never broken, so that an address can be copied. A width of zero means no limit.
func Wrap(lead, text string, width int) string {
	if width <= 0 {
		return lead + text
	}
	indent := strings.Repeat(" ", columns(lead))
	needed := minRoom
	for word := range strings.FieldsSeq(text) {
		needed = max(needed, columns(word))
	}
	if name := strings.TrimLeft(lead, " "); name != "" && width-len(indent) < needed {
		indent = indent[:len(lead)-len(name)] + "    "
		lead = strings.TrimRight(lead, " ") + "\n" + indent
	}
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, fill(spacedWord.FindAllString(line, -1), width-len(indent), width-len(indent))...)
	}
	return lead + strings.Join(lines, "\n"+indent)
}

// fill puts as many words on each line as fit: in first columns, and after that in rest.
func fill(words []string, first, rest int) (lines []string) {
	line, room := "", first
	for _, word := range words {
		if line != "" && columns(line)+columns(word) > room {
			lines, line, room, word = append(lines, line), "", rest, strings.TrimLeft(word, " ")
		}
		line += word
	}
	return append(lines, line)
}

// columns measures alike in every locale.
var columns = (&runewidth.Condition{StrictEmojiNeutral: true}).StringWidth

// reflow wraps again each paragraph of text that has a line too long for width.
func reflow(text string, width int) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, p := range paragraphs {
		if Wrap("", p, width) == p {
			continue
		}
		if !strings.Contains("\n"+p, "\n ") { // the lines of an indented list stay apart
			p = strings.ReplaceAll(p, "\n", " ")
		}
		paragraphs[i] = Wrap("", p, width)
	}
	return strings.Join(paragraphs, "\n\n")
}

// shellWord is a word of a command, in which quotes hold spaces, and the spaces before it.
var shellWord = regexp.MustCompile(` *(?:'[^']*'|"[^"]*"|[^ ])+`)

// wrapCommands breaks each line with backslashes, so that it can still be pasted into a shell.
func wrapCommands(text string, width int) string {
	const indent, continued = "   ", ` \`
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if columns(line) > width {
			room := width - len(continued)
			lines[i] = strings.Join(fill(shellWord.FindAllString(line, -1), room, room-len(indent)), continued+"\n"+indent)
		}
	}
	return strings.Join(lines, "\n")
}
