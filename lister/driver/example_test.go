package driver_test

import (
	"fmt"

	"github.com/s3scan/s3scan/lister/driver"
)

func ExampleSplit() {
	for _, bucket := range []string{"logs", "gs://logs"} {
		scheme, name := driver.Split(bucket)
		fmt.Println(scheme, name, driver.Address(bucket, "a.csv"))
	}
	// Output:
	// s3 logs s3://logs/a.csv
	// gs logs gs://logs/a.csv
}
