package job_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
)

// ingest is a whole job. With Watch set, it would run for ever.
func ingest(ctx context.Context, client *s3.Client, load func(context.Context, pipeline.Object) error) error {
	scan, err := pipeline.New(client, pipeline.Dataset{Resources: []string{"s3://drop/in/*.csv"}}, pipeline.Options{})
	if err != nil {
		return err
	}
	return job.Job{Scan: scan, State: "s3://jobs/drop.state", Batch: 1000, Sink: job.Workers(8, load)}.Run(ctx)
}

func Example() {
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.AddBucket("drop", fakes3.Sorted("in/a.csv", "in/b.csv", "in/c.csv"))
	server.AddBucket("jobs", nil)

	fmt.Println(ingest(context.Background(), server.Client(), func(_ context.Context, o pipeline.Object) error {
		if o.Key == "in/b.csv" {
			return errors.New("the table is locked")
		}
		return nil
	}))
	fmt.Println(ingest(context.Background(), server.Client(), func(_ context.Context, o pipeline.Object) error {
		_, err := fmt.Println(o.Change, o.Key)
		return err
	}))
	// Output:
	// 1 file failed to load: "s3://drop/in/b.csv" (attempt 1, will be retried); load "s3://drop/in/b.csv": the table is locked
	// new in/b.csv
	// <nil>
}
