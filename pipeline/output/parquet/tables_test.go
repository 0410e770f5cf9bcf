package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/parquet"
)

func TestTablesColumns(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	server.PutVersions("b", fakes3.Version{Object: fakes3.Object{Key: "t/p=a b%3A/_x", Size: 7, Modified: time.UnixMilli(1500)}})
	for format, want := range map[output.Format]string{
		parquet.Orphans{}: "file_path STRING s3a://b/t/p=a b%3A/_x; last_modified TIMESTAMP(isAdjustedToUTC=true,unit=MICROS) 1500000",
		parquet.Vacuum{}:  "path STRING s3a://b/t/p=a b%3A/_x; length INT(64,true) 7; isDir BOOLEAN false; modificationTime INT(64,true) 1500",
	} {
		var out bytes.Buffer
		scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"S3A://b/t/**"}}, pipeline.Options{})
		if err := errors.Join(err, job.Job{Scan: scan, Sink: output.Target{Stream: &out}.List(format)}.Run(t.Context())); err != nil {
			t.Fatal(err)
		}
		reader, rows := parquetgo.NewReader(bytes.NewReader(out.Bytes())), make([]parquetgo.Row, 2)
		if n, err := reader.ReadRows(rows); n != 1 {
			t.Fatalf("%d rows: %v", n, err)
		}
		var got []string
		for i, f := range reader.Schema().Fields() {
			got = append(got, fmt.Sprintf("%s %v %s", f.Name(), f.Type(), rows[0][i].String()))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q", got)
		}
	}
}
