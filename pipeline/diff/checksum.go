package diff

import (
	"context"
	"crypto/md5" // the hash that stores give
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/pipeline"
)

// onDisk reports whether the side is a local folder as it is now.
func (s side) onDisk() bool { return s.bucket() == local.Bucket && s.scan.Settings().From == nil }

// checksum replaces the ETag of a local file with its MD5.
func checksum(ctx context.Context, o *pipeline.Object) error {
	sum := md5.New()
	f, err := os.Open(local.Path(o.Key))
	if err == nil {
		defer f.Close()
		defer context.AfterFunc(ctx, func() { _ = f.Close() })() // which ends the reading
		_, err = io.Copy(sum, f)
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return fmt.Errorf("read %q: %w", o.URI(), err)
	}
	o.ETag = hex.EncodeToString(sum.Sum(nil))
	return nil
}
