package gcs_test

import (
	"context"
	"fmt"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/gcs"
)

func Example() {
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.AddBucket("logs", fakes3.Sorted("a.csv"))

	// The fake's client keeps the requests in process. For Google, give nil, and the zero Access.
	d := gcs.New(driver.Access{Endpoint: "http://127.0.0.1", Anonymous: true})
	l, err := lister.New(server.Client(), lister.Options{Drivers: driver.Set{gcs.Scheme: d}})
	if err == nil {
		err = l.Run(context.Background(), []lister.Job{{Bucket: "gs://logs", Work: lister.Under("")}}, func(p lister.Page) error {
			for _, o := range p.Objects {
				fmt.Println(o.Key)
			}
			return nil
		})
	}
	fmt.Println(err)
	// Output:
	// a.csv
	// <nil>
}
