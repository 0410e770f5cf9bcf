package text

import (
	"fmt"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[-\w@%+:,./][-\w@%+=:,./]*$`)

// ShellWords quotes arguments. Characters that could steer a terminal are written as escapes, in $'...'.
func ShellWords(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		switch {
		case plainWord.MatchString(arg):
			words[i] = arg
		case !Misleads(arg):
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		default:
			words[i] = "$'"
			for _, c := range []byte(arg) {
				if c < ' ' || c > '~' || c == '\'' || c == '\\' {
					words[i] += fmt.Sprintf(`\%03o`, c)
				} else {
					words[i] += string(c)
				}
			}
			words[i] += "'"
		}
	}
	return strings.Join(words, " ")
}
