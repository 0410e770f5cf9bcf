package sealed

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

var note = Kind[map[string]int]{Name: "note", Version: 2, Afresh: "begin again"}

func write(t *testing.T, k Kind[map[string]int], path, body string) []byte {
	t.Helper()
	_, err := k.Replace(t.Context(), blob.Store{}, path, blob.Condition{}, map[string]int{"n": 7}, func(w io.Writer) error {
		_, err := io.WriteString(w, body)
		return err
	})
	data, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if r, err := note.Open(t.Context(), blob.Store{}, path, ""); r != nil || err != nil {
		t.Fatalf("with no file: %v, %v", r, err)
	}
	for _, body := range []string{"", "a\nb\x00", strings.Repeat("long", 1<<17)} {
		write(t, note, path, body)
		r, err := note.Open(t.Context(), blob.Store{}, path, "")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r.Body); err != nil || string(got) != body || r.Header["n"] != 7 {
			t.Errorf("got %v and %.20q, %v", r.Header, got, err)
		}
		r.Close()
	}
}

func TestEveryChangeIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	good := write(t, note, path, "the body")
	variants := [][]byte{append(bytes.Clone(good), '\n'), bytes.Repeat(good, 2), make([]byte, 10_000)}
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1 << (i % 8)
		variants = append(variants, good[:i], flipped)
	}
	for _, data := range variants {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := note.Open(t.Context(), blob.Store{}, path, ""); !errors.Is(err, refusal.ErrInvalid) {
			t.Errorf("%.80q: got %v", data, err)
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	dir := t.TempDir()
	newer, other := note, note
	newer.Version, other.Name = 3, "memo"
	write(t, newer, filepath.Join(dir, "newer"), "")
	write(t, other, filepath.Join(dir, "other"), "")
	for name, want := range map[string]string{"newer": "has version 3", "other": `a "memo" file`, ".": "not a regular file"} {
		if _, err := note.Open(t.Context(), blob.Store{}, filepath.Join(dir, name), ""); !errors.Is(err, refusal.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	for path, want := range map[string]string{"s3://b/k": "local file", "-": "local file", dir + "/": "local file", dir + "/no/f": "make the folder"} {
		if _, err := note.Lock(path); !errors.Is(err, refusal.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestALockCoversLinksAndReplacements(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "f"), filepath.Join(dir, "link")
	if err := os.Symlink("f", link); err != nil {
		t.Skip(err)
	}
	unlock, err := note.Lock(path)
	if err != nil {
		t.Fatal(err)
	}
	write(t, note, path, "")
	for _, name := range []string{path, link} {
		if _, err := note.Lock(name); !errors.Is(err, refusal.ErrInvalid) || !strings.Contains(err.Error(), "another process") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	unlock()
	if unlock, err = note.Lock(link); err != nil {
		t.Fatal(err)
	}
	unlock()
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("left %v", files)
	}
}
