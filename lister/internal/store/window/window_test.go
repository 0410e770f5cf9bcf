package window

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// A scanner copies, and may scan again, all that it has of a value whenever it asks for more.
func TestAValueThatDripsIsGatheredInFewSteps(t *testing.T) {
	var w Window
	w.Open(iotest.OneByteReader(strings.NewReader(strings.Repeat("a", 15*Size))), 16*Size, 16*Size)
	steps := 0
	for w.More() {
		steps++
	}
	if steps != 4 || len(w.Rest()) != 15*Size {
		t.Errorf("%d bytes in %d steps", len(w.Rest()), steps)
	}
}

func TestCloseBlamesTheBodyBeforeTheReply(t *testing.T) {
	wrappedEOF := fmt.Errorf("reset: %w", io.EOF)
	for want, body := range map[string]io.Reader{
		"reset: EOF":                         io.MultiReader(strings.NewReader("a"), iotest.ErrReader(wrappedEOF)),
		"bad: it is cut short":               strings.NewReader("a"),
		"bad: it has no body":                strings.NewReader(""),
		"bad: it is larger than any listing": strings.NewReader(strings.Repeat("a", 2*Size)),
	} {
		var w Window
		w.Open(body, Size, 16*Size)
		w.More()
		if err := w.Close(ErrShort, func(why error) error { return errors.New("bad: " + why.Error()) }); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
