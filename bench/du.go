package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// userFiles is what each folder of the shape "users" holds.
var userFiles = []string{"avatar.png", "profile.json", "settings.json"}

// duRows has almost no latency, which would hide the cost of the groups.
func duRows(b *bench) {
	var base result
	for i, folders := range []int{b.keys / 20, b.keys / 20 * 10} {
		b.with(bucket{Shape: "users", Keys: folders * len(userFiles)}, func(f *fake) {
			r := f.interleave(b.runs, entrant{b.duByFolder(), job{latency: time.Millisecond}})[0]
			figures := []figure{perKey(r), show("%s MB", r.megabytes())}
			if i == 0 {
				base = r
			} else {
				figures = append(figures, timeOver(r, base, "first").atMost(12))
			}
			b.row(count(folders)+" groups", r, figures...)
		})
	}
}

// duByFolder is scan du with a group for each user. Its rows are read back as the keys that they
// stand for.
func (b *bench) duByFolder() tool {
	path := filepath.Join(b.dir, "du.csv")
	t := b.scan("-o", path)
	t.name, t.argv = "scan du", slices.Insert(t.argv, 1, "du", "--depth", "2")
	t.read = func([]byte) (list tally, _ error) {
		text, readErr := os.ReadFile(path)
		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		for _, row := range rows[min(1, len(rows)):] {
			if row[1] != fmt.Sprint(len(userFiles)) {
				return list, fmt.Errorf("%s has %s objects", row[0], row[1])
			}
			for _, name := range userFiles {
				list.add(xxhash.Sum64String(strings.TrimPrefix(row[0], bucketURI) + name))
			}
		}
		return list, errors.Join(readErr, err, os.Remove(path))
	}
	return t
}
