package formats_test

import (
	"fmt"

	"github.com/s3scan/s3scan/pipeline/output/formats"
)

func Example() {
	format, ok := formats.Named(formats.NameFor("list.ndjson.gz"))
	fmt.Println(format.Name, ok, "shows", format.Columns().Shows)
	// Output: jsonl true shows key, bucket, size, modified, etag, storage_class
}
