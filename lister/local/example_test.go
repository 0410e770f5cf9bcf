package local_test

import (
	"context"
	"fmt"
	"log"
	"path"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

func Example() {
	here, err := local.Address(".")
	if err != nil {
		log.Fatal(err)
	}
	dataset := pipeline.Dataset{Resources: []string{match.Quote(here) + "/example*.go"}}
	scan, err := pipeline.New(nil, dataset, pipeline.Options{Drivers: driver.Set{"file": local.Driver{}}})
	if err != nil {
		log.Fatal(err)
	}
	for o, err := range scan.Objects(context.Background()) {
		fmt.Println(path.Base(o.Key), err)
	}
	// Output: example_test.go <nil>
}
