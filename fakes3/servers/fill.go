package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/fakes3"
)

// plainKey matches keys that MinIO spells on its disk as they are.
var plainKey = regexp.MustCompile(`^\w[\w.=-]*(/\w[\w.=-]*)*$`)

// Fill creates a bucket, whose name must have three characters or more, and puts an empty
// object under each key. On MinIO, those with plain names are copied on its disk from the first,
// which is many times quicker, and so they all have the same time.
func (s *Server) Fill(t testing.TB, bucket string, keys fakes3.Keys) {
	t.Helper()
	client := s.Client()
	if _, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket}); err != nil {
		t.Fatalf("create bucket %q: %v", bucket, err)
	}
	var puts, copies []string
	for i := range keys.Len() {
		if key := keys.Key(i); s.minioData != "" && plainKey.MatchString(key) {
			copies = append(copies, key)
		} else {
			puts = append(puts, key)
		}
	}
	if len(copies) > 0 {
		puts = append(puts, copies[0])
	}
	err := put(t.Context(), client, bucket, puts)
	if err == nil && len(copies) > 0 {
		err = copyInMinIO(filepath.Join(s.minioData, bucket), copies[0], copies[1:])
	}
	if err != nil {
		t.Fatalf("fill bucket %q: %v", bucket, err)
	}
}

func put(ctx context.Context, client *s3.Client, bucket string, keys []string) error {
	const writers = 8
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(writers)
	for i := 0; i < len(keys) && ctx.Err() == nil; i++ {
		g.Go(func() error {
			if _, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &keys[i]}); err != nil {
				return fmt.Errorf("put %q: %w", keys[i], err)
			}
			return nil
		})
	}
	return g.Wait()
}

// copyInMinIO copies a small object within the folder of a bucket. MinIO keeps it in one file,
// which does not hold its name.
func copyInMinIO(bucket, from string, to []string) error {
	const file = "xl.meta"
	content, err := os.ReadFile(filepath.Join(bucket, from, file))
	if err != nil {
		return err
	}
	for _, key := range to {
		dir := filepath.Join(bucket, key)
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, file), content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
