package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// This file is the suite for versions. The real servers are in conformance_versions_real_test.go.

func describeVersion(key, id string, newer int64, latest, marker bool) string {
	return fmt.Sprintf("%s\x00%s newer=%d latest=%v marker=%v", key, id, newer, latest, marker)
}

// writeVersions fills the bucket "history" through the API, and describes what it has written.
func writeVersions(t *testing.T, client *s3.Client) (written []string) {
	t.Helper()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	ctx, bucket, keys := t.Context(), aws.String("history"), conformanceKeys(smallPage)
	_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket})
	check(err)
	// Each key has some of these, oldest first: a null version, a put and a delete.
	lives := []string{"p", "pp", "np", "pd", "p", "pdp", "n", "ppdpd", "nd"}
	life := func(i int) string {
		if key := keys.Key(i); key == "p/a.txt" || key == "p/a/0007" {
			return strings.Repeat("pppd", smallPage) + "p"
		}
		return lives[i%len(lives)]
	}
	for i := range keys.Len() {
		if life(i)[0] == 'n' {
			_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: aws.String(keys.Key(i))})
			check(err)
		}
	}
	_, err = client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{Bucket: bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: "Enabled"}})
	check(err)
	for i := range keys.Len() {
		key := keys.Key(i)
		for step, action := range life(i) {
			id := "null"
			switch action {
			case 'p':
				out, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key})
				check(err)
				id = *out.VersionId
			case 'd':
				out, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: &key})
				check(err)
				id = *out.VersionId
			}
			newer := int64(len(life(i)) - 1 - step)
			written = append(written, describeVersion(key, id, newer, newer == 0, action == 'd'))
			time.Sleep(time.Millisecond) // some servers order versions by their times
		}
	}
	return written
}

// withSmallPages returns a client that asks any server for small pages of versions.
func withSmallPages(client *s3.Client) *s3.Client {
	shrink := middleware.InitializeMiddlewareFunc("small pages", func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		if list, ok := in.Parameters.(*s3.ListObjectVersionsInput); ok && (list.MaxKeys == nil || *list.MaxKeys > smallPage) {
			list.MaxKeys = aws.Int32(smallPage)
		}
		return next.HandleInitialize(ctx, in)
	})
	return s3.New(client.Options(), func(o *s3.Options) {
		o.APIOptions = append(o.APIOptions, func(s *middleware.Stack) error { return s.Initialize.Add(shrink, middleware.Before) })
	})
}

func scanVersions(ctx context.Context, client *s3.Client, d pipeline.Dataset, effort lister.Options) (s scanned) {
	scan, err := pipeline.New(withSmallPages(client), d, pipeline.Options{Versions: true, KeepMarkers: true, Effort: effort})
	if err != nil {
		return scanned{err: err}
	}
	for o, err := range scan.Objects(ctx) {
		if s.err = err; err == nil {
			s.keys = append(s.keys, describeVersion(o.Key, o.Version.ID, o.Version.Newer, o.Version.Latest, o.Version.DeleteMarker))
		}
	}
	s.stats, s.warnings = scan.Report().Stats, scan.Report().Warnings
	return s
}

// conformVersions is conform for the bucket of writeVersions.
func conformVersions(t *testing.T, client *s3.Client, written []string, mayFail bool, efforts ...lister.Options) {
	t.Helper()
	for _, c := range conformanceCases {
		d := pipeline.Dataset{Resources: []string{"s3://history/" + c.glob}, Exclusions: strings.Fields(c.exclusion)}
		selects := regexp.MustCompile("^(?:" + c.selects + ")$")
		p := promise{mayFail: mayFail, want: slices.DeleteFunc(slices.Clone(written), func(v string) bool {
			key, _, _ := strings.Cut(v, "\x00")
			return !selects.MatchString(key)
		})}
		for _, effort := range efforts {
			if err := p.brokenBy(scanVersions(t.Context(), client, d, effort)); err != nil {
				t.Errorf("%s less %q, concurrency %d, listing %q: %v", c.glob, c.exclusion, effort.Concurrency, effort.Listing, err)
			}
		}
	}
}

// refusesVersions expects the scan of a bucket to fail with the reason.
func refusesVersions(t *testing.T, client *s3.Client, bucket string) {
	t.Helper()
	s := scanVersions(t.Context(), client, pipeline.Dataset{Resources: []string{"s3://" + bucket + "/**"}}, lister.Options{})
	if !errors.Is(s.err, lister.ErrNoVersions) || s.stats.Retries > 0 {
		t.Errorf("%d versions, %d retries, and the error %v", len(s.keys), s.stats.Retries, s.err)
	}
}

func TestSweepConformanceOfVersionsInTheFake(t *testing.T) {
	byDefault := []lister.Options{{}}
	for _, c := range []struct {
		faults, header string
		efforts        []lister.Options // none if it is refused
		mayFail        bool
	}{
		{efforts: []lister.Options{{}, {Listing: lister.Ranges}, {Listing: lister.Serial}}},
		{faults: "dialect=ceph", efforts: byDefault},
		{faults: "dialect=minio", efforts: byDefault},
		{faults: "dialect=minio", header: "MinIO", efforts: byDefault},
		{faults: "ignore-start-after,ignore-encoding", efforts: byDefault},
		{faults: "short=30%,slowdown=5%,internal=5%,reset=5%,cut=5%,garbage=5%", efforts: byDefault},
		{faults: "stuck-token", efforts: byDefault, mayFail: true},
		{faults: "missing-token", efforts: byDefault, mayFail: true},
		{faults: "dialect=seaweedfs", header: "SeaweedFS 30GB 4.18"},
		{faults: "dialect=seaweedfs"},
		{faults: "dialect=versitygw", header: "VERSITYGW"},
		{faults: "dialect=versitygw"},
		{faults: "dialect=garage"},
	} {
		t.Run(c.faults+";"+c.header, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := fakes3.New(fakes3.Options{Latency: time.Millisecond, ServerHeader: c.header})
				written := writeVersions(t, server.Client())
				if server.SetFaults(faultsOf(t, c.faults)); c.efforts == nil {
					refusesVersions(t, server.Client(), "history")
				}
				conformVersions(t, server.Client(), written, c.mayFail, c.efforts...)
			})
		})
	}
}
