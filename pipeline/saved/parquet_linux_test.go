package saved_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func parquetOf[T any](t *testing.T, rows []T) string {
	var b bytes.Buffer
	must(t, parquet.Write(&b, rows, parquet.Compression(&parquet.Snappy)))
	return b.String()
}

func TestParquetThatDoesNotSayWhichVersions(t *testing.T) {
	type row struct {
		Key    string `parquet:"key"`
		ID     string `parquet:"version_id"`
		Latest bool   `parquet:"is_latest"`
	}
	then, all := []row{{"a", "1", false}, {"b", "2", true}}, []row{{"a", "3", true}, {"a", "1", false}}
	for _, c := range []struct {
		rows         []row
		format, want string
	}{{then, "", "--from-format as-of"}, {then, "as-of", "[/a=0;/b=0;]"}, {then, "versions", "[/b=0;]"}, {all, "", "[/a=0;]"}} {
		if got := told(put(t, filepath.Join(t.TempDir(), "list"), parquetOf(t, c.rows)), as(c.format)); !strings.Contains(got, c.want) {
			t.Errorf("%v as %q: got %q, want %q", c.rows, c.format, got, c.want)
		}
	}
}

// Each file is read by a child that may have 1 GiB, and claims twice that.
func TestAPageCannotClaimMemory(t *testing.T) {
	if path := os.Getenv("CLAIMING_PAGE"); path != "" {
		fmt.Println(told(path, withParquet))
		return
	}
	var rows []struct{ Key string }
	for i := range 100 {
		rows = append(rows, struct{ Key string }{fmt.Sprint(i * 7919)})
	}
	sound := parquetOf(t, rows)
	const huge, ten = "\xfe\xff\xff\xff\x0f", "\x14"
	page := func(unpacked, stored, values string) string {
		return "\x15\x00\x15" + unpacked + "\x15" + stored + "\x2c\x15" + values + "\x15\x00\x15\x06\x15\x06\x00\x00"
	}
	for _, start := range []string{page(huge, ten, ten), page(ten, huge, ten), page(ten, ten, huge), page(ten, ten, ten) + "\xff\xff\xff\xff\x07"} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		child := exec.CommandContext(ctx, "sh", "-c", `ulimit -d 1048576 && exec "$0" -test.run "$1"`, os.Args[0], t.Name())
		child.Env = append(os.Environ(), "CLAIMING_PAGE="+put(t, filepath.Join(t.TempDir(), "list"), sound[:4]+start+sound[4+len(start):]))
		out, err := child.CombinedOutput()
		if cancel(); err != nil || !strings.Contains(string(out), "claims") {
			t.Errorf("%q: %v, %.300s", start, err, out)
		}
	}
}
