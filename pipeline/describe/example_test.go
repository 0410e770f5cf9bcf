package describe_test

import (
	"context"
	"fmt"
	"log"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/describe"
)

func Example() {
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.AddBucket("b", fakes3.Sorted("in/2024/9/30/a.csv", "in/2024/9/8/a.csv"))

	report, err := describe.Run(context.Background(), server.Client(), "s3://b", pipeline.Options{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(report.Datasets[0].Args)
	// Output: [s3://b/in/ --layout {yyyy}/{M}/{d}/]
}
