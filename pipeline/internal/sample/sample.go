// Package sample makes objects and sources for the tests of the pipeline's sub-packages.
package sample

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Awkward returns objects whose keys and partitions have broken other programs' outputs.
func Awkward() []record.Object {
	keys := []string{
		"plain", "a 1", "a+3", "100%", "a%20b", "a\x04b", "a\rb", "c\nd", "c\r\nd", "tab\there", "\x1b[2Jwiped", "del\x7f",
		"csi\u009b2J", "caf\u00e9", "cafe\u0301", "日本語/😀", `"quoted"`, `mid"dle`, `back\slash`, "a,b", "a;=1+1", "=1+1", "+1",
		"-1", "@x", " lead", "trail ", "/lead", "a//b", "dir/", "\u2028", "\u202egpj.exe", "\ufeffbom", "\ufffd", "NULL", "<&>",
		strings.Repeat("long/", 204),
	}
	objects := make([]record.Object, len(keys))
	for i, key := range keys {
		objects[i] = record.Object{
			Bucket: "b", Key: key, Size: 1<<i - 1, ETag: fmt.Sprintf("%032x-%d", i, i), StorageClass: "STANDARD",
			Modified: time.Date(2024, 2, 28, 20+i, 59, 58, i%3*250e6, time.UTC),
		}
		switch i % 4 {
		case 1:
			objects[i].Partitions = []record.Partition{{Name: "k", Value: key}, {Name: "none", Null: true}, {Name: `e"mpty`}}
		case 2:
			objects[i].Partitions = objects[i-1].Partitions
		case 3:
			objects[i].StorageClass = "GLACIER"
			objects[i].Partitions = []record.Partition{{Name: key, Value: "07"}}
		}
	}
	return objects
}

// Logs returns n objects like those of an hourly log, in order, starting with number from.
func Logs(from, n int) []record.Object {
	const perFolder = 200
	objects := make([]record.Object, n)
	var partitions []record.Partition
	for j := range objects {
		i := from + j
		if j == 0 || i%perFolder == 0 {
			partitions = []record.Partition{
				{Name: "region", Value: "eu-west-1"}, {Name: "year", Value: "2024"}, {Name: "hour", Value: fmt.Sprintf("%07d", i/perFolder)},
			}
		}
		h := xxhash.Sum64String(fmt.Sprint(i))
		objects[j] = record.Object{
			Bucket: "logs", Key: fmt.Sprintf("flow/region=eu-west-1/year=2024/hour=%07d/part-%010d-%016x.log.gz", i/perFolder, i, h),
			Size: int64(h >> 44), Modified: time.Unix(1_710_000_000+int64(i)*18, 0).UTC(),
			ETag: fmt.Sprintf("%016x%016x", h, h*h), StorageClass: "STANDARD", Partitions: partitions,
		}
	}
	return objects
}

// Source returns a source that sends the pages and ends with err.
func Source(err error, pages ...[]record.Object) func(context.Context, chan<- record.Page) error {
	return func(ctx context.Context, out chan<- record.Page) error {
		defer close(out)
		for _, objects := range pages {
			select {
			case out <- record.Page{Objects: objects}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return err
	}
}
