package lister_test

import (
	"slices"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
)

// AWS sends no Content-Length, and without URL encoding it leaves line ends and non-characters as they are.
func TestKeysSurviveAWSsXML(t *testing.T) {
	keys := []string{"a\tb", "a\nb", "a\r\nb", "a\rb", "a'b", "a\x7f", "a\ufeff", "a\uffff"}
	for _, plain := range []bool{false, true} {
		server := fakes3.New(fakes3.Options{PageSize: 3, Faults: fakes3.Faults{Chunked: true, IgnoreEncoding: plain}})
		defer server.Close()
		server.AddBucket("b", fakes3.Sorted(keys...))
		l, err := lister.New(server.Client(), lister.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		err = l.Run(t.Context(), []lister.Job{{Bucket: "b", Work: lister.Under("")}}, func(p lister.Page) error {
			for _, o := range p.Objects {
				got = append(got, o.Key)
			}
			return nil
		})
		if slices.Sort(got); err != nil || !slices.Equal(got, keys) {
			t.Errorf("plain %v: %q, %v", plain, got, err)
		}
	}
}
