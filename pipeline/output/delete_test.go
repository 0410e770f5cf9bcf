package output_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/output"
)

func TestDeleteBatchesFitARequestAndAnArgument(t *testing.T) {
	for padding, wantLines := range map[int]int{0: 3, 500: 18} {
		objects := make([]pipeline.Object, 2001)
		for i := range objects {
			objects[i] = pipeline.Object{Bucket: "b", Key: fmt.Sprint(strings.Repeat("\"", padding), "\n", i), Version: &pipeline.Version{ID: "v"}}
		}
		var out bytes.Buffer
		e := output.S3Delete{}.NewEncoder(&out, output.Schema{})
		if err := errors.Join(e.Encode(objects[:7]), e.Encode(objects[7:]), e.Close()); err != nil {
			t.Fatal(err)
		}
		lines := 0
		for line := range bytes.Lines(out.Bytes()) {
			var batch struct {
				Objects []struct{ Key, VersionID string }
			}
			if err := json.Unmarshal(line, &batch); err != nil || len(line) > 120_000 || len(batch.Objects) > 1000 {
				t.Fatalf("%d objects in %d bytes: %v", len(batch.Objects), len(line), err)
			}
			for _, o := range batch.Objects {
				if o.Key != objects[0].Key || o.VersionID != "v" {
					t.Fatalf("got %q, want %q", o, objects[0].Key)
				}
				objects = objects[1:]
			}
			lines++
		}
		if len(objects) > 0 || lines != wantLines {
			t.Errorf("%d lines, without %d objects", lines, len(objects))
		}
	}
}
