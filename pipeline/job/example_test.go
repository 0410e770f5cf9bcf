package job_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

// Each run gives at most two of the objects that are new, and a run that is killed resumes.
func Example() {
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.AddBucket("drop", fakes3.Sorted("in/a.csv", "in/b.csv", "in/c.csv"))
	dir, err := os.MkdirTemp("", "job")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"s3://drop/in/*.csv"}}, pipeline.Options{Limit: 2})
	if err != nil {
		panic(err)
	}
	j := job.Job{
		Scan:       scan,
		State:      filepath.Join(dir, "drop.state"),
		Checkpoint: filepath.Join(dir, "drop.checkpoint"),
		Sink:       output.Target{Stream: os.Stdout}.List(output.URI),
	}
	for run := range 3 {
		fmt.Println("run", run)
		if err := j.Run(context.Background()); err != nil {
			panic(err)
		}
	}
	// Output:
	// run 0
	// s3://drop/in/a.csv
	// s3://drop/in/b.csv
	// run 1
	// s3://drop/in/c.csv
	// run 2
}
