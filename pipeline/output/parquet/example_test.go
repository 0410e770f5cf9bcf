package parquet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/parquet"
)

func Example() {
	server := fakes3.New(fakes3.Options{})
	server.AddBucket("data", fakes3.Users(100))
	client := server.Client()
	scan, err := pipeline.New(client, pipeline.Dataset{Resources: []string{"s3://data/users/**"}}, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	dst, err := output.Create(ctx, "s3://data/inventory.parquet", output.CreateOptions{Client: client})
	if err != nil {
		log.Fatal(err)
	}
	if err := output.Write(ctx, dst, parquet.Format{}, scan.Run); err != nil {
		log.Fatal(err)
	}
	file, _ := server.Object("data", "inventory.parquet")
	fmt.Printf("%d objects in a %s file\n", scan.Report().Objects, file.Body[:4])
	// Output: 300 objects in a PAR1 file
}
