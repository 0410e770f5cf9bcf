package job_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/state"
)

func TestAWatchReadsItsSavedListingAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, text := t.TempDir(), "uri,size,etag\n"
		path := filepath.Join(dir, "list.csv")
		grow := func(round int) error {
			text += fmt.Sprintf("s3://b/%d,1,e\n", round)
			return os.WriteFile(path, []byte(text), 0o600)
		}
		err := grow(0)
		listing, openErr := saved.Open(t.Context(), path, saved.Options{})
		if err := errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		defer listing.Close()
		scan, err := pipeline.New(nil, pipeline.Dataset{Resources: []string{"s3://b/*"}}, pipeline.Options{From: listing})
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		rounds := 0
		j := job.Job{Scan: scan, State: filepath.Join(dir, "state"), Watch: time.Minute, StateOptions: state.Options{AtMostOnce: true}, Sink: output.Target{Stream: &got}.List(output.Key)}
		j.Around = func(ctx context.Context, _ pipeline.Reporter, run func(context.Context) error) error {
			rounds++
			return errors.Join(run(ctx), grow(rounds))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		if err := j.Run(ctx); !errors.Is(err, context.DeadlineExceeded) || got.String() != "0\n1\n2\n" {
			t.Errorf("got %q, %v", &got, err)
		}
	})
}

func TestNoRunBearsOnTheNext(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	server.AddBucket("b", fakes3.Sorted("t/a"))
	scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"s3://b/t/**"}}, pipeline.Options{Where: "year == 2024"})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	j := job.Job{Scan: scan, Sink: output.Target{Stream: &got}.List(output.Key)}
	if err := j.Run(t.Context()); !errors.As(err, new(*pipeline.DoubtError)) {
		t.Fatalf("before the bucket is mended: %v", err)
	}
	server.Delete("b", "t/a")
	server.Put("b", fakes3.Object{Key: "t/year=2024/a"})
	got.Reset()
	if err := j.Run(t.Context()); err != nil || got.String() != "t/year=2024/a\n" || len(scan.Report().Warnings) > 0 {
		t.Errorf("got %q, %v and %q", &got, err, scan.Report().Warnings)
	}
}
