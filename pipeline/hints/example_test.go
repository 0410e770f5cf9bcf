package hints_test

import (
	"context"
	"fmt"
	"log"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/hints"
)

func Example() {
	ctx, server := context.Background(), fakes3.New(fakes3.Options{})
	server.AddBucket("logs", fakes3.Flat("", 5000))
	server.AddBucket("jobs", nil)
	scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"s3://logs/**"}}, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}

	file, err := hints.Open(ctx, "s3://jobs/logs.hints", scan)
	if err != nil {
		log.Fatal(err)
	}
	for _, err := range file.Scan().Objects(ctx) {
		if err != nil {
			log.Fatal(err)
		}
	}
	report := file.Scan().Report()
	fmt.Println(report.Objects, "objects; warnings:", report.Warnings, "error:", file.Save(ctx))
	// Output: 5000 objects; warnings: [] error: <nil>
}
