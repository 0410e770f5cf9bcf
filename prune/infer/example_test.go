package infer_test

import (
	"fmt"
	"time"

	"github.com/s3scan/s3scan/prune/infer"
)

func Example() {
	for _, d := range infer.Datasets("", []string{"in/01.04.2024/a.csv", "in/13.03.2024/a.csv"}, time.Now()) {
		fmt.Println(d.Root, d.Layout)
	}
	// Output: in/ {dd}.{MM}.{yyyy}/
}
