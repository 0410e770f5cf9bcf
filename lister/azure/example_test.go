package azure_test

import (
	"context"
	"fmt"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
)

func Example() {
	server := fakes3.New(fakes3.Options{Hierarchical: true})
	defer server.Close()
	server.AddBucket("lake", fakes3.Sorted("events/day=1/a.csv"))

	// The fake's client keeps the requests in process. For Azure, give nil, and azure.FromEnv(driver.Access{}).
	d := azure.New(azure.Options{ConnectionString: fakes3.AzureConnection("http://127.0.0.1")})
	l, err := lister.New(server.Client(), lister.Options{Drivers: driver.Set{"az": d}})
	if err == nil {
		err = l.Run(context.Background(), []lister.Job{{Bucket: "az://lake", Work: lister.Under("events/")}}, func(p lister.Page) error {
			for _, o := range p.Objects {
				fmt.Println(o.Key)
			}
			return nil
		})
	}
	fmt.Println(err)
	// Output:
	// events/day=1/a.csv
	// <nil>
}
