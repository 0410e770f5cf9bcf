package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/s3scan/s3scan/lister/redact"
)

// Say writes a message and a newline, without secrets and with Tame applied. There is nowhere to report a failure.
func Say(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, Tame(redact.Text(fmt.Sprintf(format, args...)))+"\n")
}

// Tame spells out the characters that would steer a terminal, other than newline and tab. Keys
// and a server's messages can hold any.
func Tame(s string) string {
	steers := func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	}
	if s = strings.ToValidUTF8(s, "\ufffd"); !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
