package du_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

func abandon(t *testing.T, client *s3.Client, key string, parts ...int) {
	t.Helper()
	bucket := aws.String("bucket")
	u, err := client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: bucket, Key: &key})
	for i := 0; i < len(parts) && err == nil; i++ {
		_, err = client.UploadPart(t.Context(), &s3.UploadPartInput{
			Bucket: bucket, Key: &key, UploadId: u.UploadId, PartNumber: aws.Int32(int32(i + 1)), Body: strings.NewReader(strings.Repeat("x", parts[i])),
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}

// checkUploads needs a bucket with the one object t/y=1/done, of 1 byte. Extra is the requests that
// the server's faults cost.
func checkUploads(t *testing.T, client *s3.Client, extra int64) {
	t.Helper()
	ask := func(where string, resources ...string) (*pipeline.Scan, string) {
		scan, err := pipeline.New(client, pipeline.Dataset{Resources: resources}.WholeFolders(), pipeline.Options{Where: where, Exclude: []string{"**/_temporary/**"}})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		sums := du.Result(du.Options{By: []string{"y"}, Uploads: true}, func(_ io.Writer, r *du.Report) error {
			got = csv(t, r)
			return nil
		})
		if err := (job.Job{Scan: scan, Sink: output.Target{Stream: io.Discard}.Sink(sums)}).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		return scan, strings.TrimPrefix(got, "y,_file.kind,objects,bytes ")
	}
	if _, got := ask("", "s3://bucket/t/"); got != "1,current,1,1" {
		t.Errorf("with no uploads: got %s", got)
	}
	abandon(t, client, "t/y=1/a b+c", 10, 20)
	abandon(t, client, "t/y=1/a b+c")
	abandon(t, client, "t/y=2/d", 400)
	abandon(t, client, "t/y=2/_temporary/e", 5000)
	abandon(t, client, "u", 60000)
	for _, c := range []struct{ where, resources, want string }{
		{"", "s3://bucket", "1,current,1,1 1,upload,2,30 2,upload,1,400 ,upload,1,60000"},
		{"", "s3://bucket/t/ s3://bucket/t/y=2/", "1,current,1,1 1,upload,2,30 2,upload,1,400"},
		{"", "s3://bucket/t/*/d*", "1,current,1,1 2,upload,1,400"},
		{"y == 1 AND _file.size > 1", "s3://bucket/t/", "1,upload,1,30"},
	} {
		if _, got := ask(c.where, strings.Fields(c.resources)...); got != c.want {
			t.Errorf("%s where %s:\ngot  %s\nwant %s", c.resources, c.where, got, c.want)
		}
	}
	scan, _ := ask("y == 2", "s3://bucket/")
	if w := scan.Report().Warnings; !slices.ContainsFunc(w, func(s string) bool { return strings.Contains(s, "billed: 1 (4.9 KiB)") }) {
		t.Errorf("warnings: %q", w)
	}
	// One listing of objects, one of uploads, and the parts of all but those in y=1.
	if got := scan.Report().Requests; got != 5+extra {
		t.Errorf("%d requests", got)
	}
}

func TestUploads(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	server.Put("bucket", fakes3.Object{Key: "t/y=1/done", Size: 1})
	checkUploads(t, server.Client(), 0)
}

func TestSumsHideNothingAndRefuseADoubt(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	server.Put("bucket", fakes3.Object{Key: "y=1/a", Size: 1}, fakes3.Object{Key: "y=1/_temporary/a", Size: 10})
	abandon(t, server.Client(), "y=latest/b.tmp", 1)
	for want, o := range map[string]pipeline.Options{`y != "latest"`: {Where: "y < 2"}, `write "**/*.tmp"`: {Exclude: []string{"*.tmp"}}} {
		scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"s3://bucket/**"}}, o)
		if err != nil {
			t.Fatal(err)
		}
		if r, err := du.Sum(t.Context(), scan.Run, du.Options{}); err != nil || r.Total.Bytes != 11 {
			t.Errorf("%+v: got %+v, %v", o, r, err)
		}
		sums := du.Result(du.Options{Uploads: true}, func(io.Writer, *du.Report) error { return nil })
		err = job.Job{Scan: scan, Sink: output.Target{Stream: io.Discard}.Sink(sums)}.Run(t.Context())
		if !errors.As(err, new(*pipeline.DoubtError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v with uploads: %v", o, err)
		}
	}
}
