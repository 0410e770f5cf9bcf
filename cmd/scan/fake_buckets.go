package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/bench/replay"
	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// fakeBuckets is the flags that say what the fake holds.
type fakeBuckets struct {
	format            string // of each @FILE
	specs             []string
	versions, markers int
	speed             float64  // of arrivals, or zero
	files             []string // that fill has read
}

func (b *fakeBuckets) add(cmd *cobra.Command) {
	cli.Group(cmd, "Buckets", func(set *pflag.FlagSet) {
		set.StringArrayVar(&b.specs, "bucket", nil, "serve `NAME=SHAPE:KEYS`, NAME=@FILE (a saved listing, an Inventory or a key a line) or an empty NAME, "+
			"in place of the demo's buckets; repeats; the shapes are "+strings.Join(shapes.Names(), ", ")+" and random-SEED")
		set.Func("versions", "give each key of a --bucket `N` versions, of which some are delete markers", countUpTo(&b.versions, fakes3.MaxVersions))
		set.StringVar(&b.format, "from-format", "", "read each @FILE as `NAME`, such as key")
		set.Func("delete-markers", "put a run of `N` delete markers in the middle of each --bucket", countUpTo(&b.markers, 1e9))
		set.Func("arrive", "let the objects of each --bucket arrive by their own times, at a `SPEED` such as 1000x", b.setSpeed)
	})
}

func (b *fakeBuckets) setSpeed(text string) (err error) {
	b.speed, err = strconv.ParseFloat(strings.TrimSuffix(text, "x"), 64)
	if inRange := 0.001 <= b.speed && b.speed <= 1e9; err != nil || !inRange {
		return errors.New("give how many times faster than life, from 0.001 to a billion, such as 1000x")
	}
	return nil
}

// fill adds the buckets. If the server is of no use, it only checks what is quick to check.
func (b *fakeBuckets) fill(cmd *cobra.Command, server *fakes3.Server, useless bool) error {
	if len(b.specs) == 0 {
		if b.versions+b.markers > 0 || b.speed > 0 {
			return errors.New("--versions, --delete-markers and --arrive need a bucket of your own, such as --bucket b=flat:20k")
		}
		server.AddDemo(time.Now())
	}
	var errs []error
	for _, spec := range b.specs {
		name, content, _ := strings.Cut(spec, "=")
		keys, err := fakes3.Sorted(), error(nil)
		switch path, isFile := strings.CutPrefix(content, "@"); {
		case !fakeBucketName.MatchString(name) || len(name) > 63:
			err = errors.New("a bucket's name is lower-case letters, digits, dots and hyphens, as in logs=flat:1000")
		case isFile && path != "":
			if !useless && errs == nil {
				keys, err = b.replayed(cmd, path)
			}
		case content != "":
			keys, err = shaped(content)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("--bucket %q: %w", spec, err))
			continue
		}
		b.serve(server, name, keys)
	}
	return errors.Join(errs...)
}

func (b *fakeBuckets) serve(server *fakes3.Server, name string, keys fakes3.Keys) {
	if b.versions > 0 {
		keys = fakes3.Versioned(keys, b.versions)
	}
	if server.AddBucket(name, keys); b.markers > 0 {
		middle := ""
		if keys.Len() > 0 {
			middle = keys.Key((keys.Len() - 1) / 2)
		}
		server.SetDeleteMarkers(name, fakes3.Flat(middle+".deleted-", b.markers))
	}
}

var fakeBucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

func shaped(content string) (fakes3.Keys, error) {
	shape, size, _ := strings.Cut(content, ":")
	n, err := fakes3.ParseCount(size)
	if err != nil {
		return nil, errors.New("give a shape and a number of keys, as in logs=flat:1000, or a file, as in logs=@keys.txt")
	}
	return shapes.New(shape, n)
}

func (b *fakeBuckets) replayed(cmd *cobra.Command, path string) (_ fakes3.Keys, err error) {
	var client *s3.Client
	if strings.HasPrefix(path, "s3://") {
		if client, err = pipeline.NewClient(cmd.Context(), pipeline.Access{}); err != nil {
			return nil, err
		}
	}
	listing, err := savedFlags{path: path, format: b.format}.open(cmd, client, lister.Options{}, newConsole(cmd))
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	b.files = append(b.files, listing.About().Files...)
	if os.Getenv("GOGC") == "" {
		// The heap is then mostly bytes that the collector need not read, so it can afford to run often.
		defer debug.SetGCPercent(debug.SetGCPercent(25))
	}
	return replay.Keys(cmd.Context(), listing)
}
