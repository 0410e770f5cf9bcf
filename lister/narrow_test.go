package lister_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister"
)

// Where the way is wide, these names take 1.5 P.
func TestCostWhereTheWayIsNarrow(t *testing.T) {
	const pages, pageSize = 600, 100
	keys, err := shapes.New("words", pages*pageSize)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		server := fakes3.New(fakes3.Options{Latency: 80 * time.Millisecond, PageSize: pageSize, Workers: 4})
		server.AddBucket("b", keys)
		l, err := lister.New(server.Client(), lister.Options{})
		if err == nil {
			err = l.Run(t.Context(), []lister.Job{{Bucket: "b", Work: lister.Under("")}}, func(lister.Page) error { return nil })
		}
		if t.Log(server.Counts().Requests); err != nil || server.Counts().Requests > pages*5/4 {
			t.Errorf("got %+v, %v", server.Counts(), err)
		}
	})
}
