package cover

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// storedUnit is a Unit without its JSON methods.
type storedUnit Unit

// MarshalJSON writes the unit so that no byte of it is lost.
func (u Unit) MarshalJSON() ([]byte, error) {
	u.Done = slices.Clone(u.Done)
	for _, s := range u.texts() {
		*s = escapeBytes(*s)
	}
	return json.Marshal(storedUnit(u))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (u *Unit) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*storedUnit)(u))
	for _, s := range u.texts() {
		var bad error
		*s, bad = url.PathUnescape(*s)
		err = errors.Join(err, bad)
	}
	return errors.Join(err, u.Validate())
}

// Validate refuses a unit of an unknown kind.
func (u *Unit) Validate() error {
	if u.Kind != Tree && u.Kind != Folder && u.Kind != Key {
		return fmt.Errorf("the unit at %q is of the unknown kind %q", u.Prefix, u.Kind)
	}
	return nil
}

func (u *Unit) texts() []*string {
	texts := []*string{&u.Prefix, &u.After, &u.Until}
	for i := range u.Done {
		texts = append(texts, &u.Done[i].First, &u.Done[i].Last)
	}
	return texts
}

// escapeBytes percent-encodes what JSON cannot carry, and the percent sign.
func escapeBytes(s string) string {
	var b strings.Builder
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		if r == '%' || r == utf8.RuneError && n == 1 {
			fmt.Fprintf(&b, "%%%02X", s[0])
		} else {
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}
