package azure

import (
	"context"
	"crypto/md5" //nolint:gosec // it is the checksum that Azure keeps
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister/driver"
)

const (
	// A larger file goes in blocks, which grow once there would be too many of them.
	leastBlock   = 8 << 20
	blocksAtOnce = 4
	markName     = "scanmark"
)

var errName = errors.New(`Azure would store the file under another name: give one without "//", a backslash, a control character, or a dot at the end of a part`) //nolint:staticcheck // a proper name

func (d *Driver) properties(ctx context.Context, doer driver.Doer, bucket, key string) (http.Header, error) {
	return d.headers(ctx, &request{http: doer, bucket: bucket, role: reader, build: func(ctx context.Context, c *container.Client) error {
		_, err := c.NewBlobClient(key).GetProperties(ctx, nil)
		return err
	}})
}

func infoOf(h http.Header) (driver.Info, error) {
	if h.Get("X-Ms-Resource-Type") == "directory" {
		return driver.Info{}, driver.Fail(driver.NoSuchKey, driver.Never, "it is a directory")
	}
	size, err := strconv.ParseInt(h.Get("Content-Length"), 10, 64)
	modified, badTime := http.ParseTime(h.Get("Last-Modified"))
	if err != nil || badTime != nil || h.Get("Etag") == "" {
		return driver.Info{}, driver.Fail(driver.BadReply, driver.IfEverAnswered, "it lacks the blob's size, time or ETag")
	}
	return driver.Info{Size: size, Modified: modified.UTC(), Version: h.Get("Etag"), Mark: h.Get("X-Ms-Meta-" + markName)}, nil
}

// Stat makes one try at describing a blob.
func (d *Driver) Stat(ctx context.Context, doer driver.Doer, bucket, key string) (driver.Info, error) {
	if !addressable(key) {
		return driver.Info{}, errName
	}
	h, err := d.properties(ctx, doer, bucket, key)
	if err != nil {
		return driver.Info{}, err
	}
	return infoOf(h)
}

// Read makes one try at opening a blob.
func (d *Driver) Read(ctx context.Context, doer driver.Doer, bucket, key string, part driver.Part) (io.ReadCloser, driver.Info, error) {
	if !addressable(key) {
		return nil, driver.Info{}, errName
	}
	reply, err := d.send(ctx, &request{http: doer, bucket: bucket, role: reader, build: func(ctx context.Context, c *container.Client) error {
		_, err := c.NewBlobClient(key).DownloadStream(ctx, &blob.DownloadStreamOptions{
			Range: blob.HTTPRange{Offset: part.Offset, Count: part.Length}, AccessConditions: conditions(driver.Condition{IfMatch: part.Version}),
		})
		return err
	}})
	if err != nil {
		return nil, driver.Info{}, goneIsChanged(err, part.Version)
	}
	info, err := infoOf(reply.Header)
	if err == nil && part.Length > 0 && !strings.HasPrefix(reply.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", part.Offset)) {
		err = driver.Fail(driver.BadReply, driver.Never, "it is not the range that was asked for")
	}
	if err != nil {
		return nil, info, errors.Join(err, reply.Body.Close())
	}
	return reply.Body, info, nil
}

func goneIsChanged(err error, version string) error {
	if version != "" && errors.Is(err, driver.NoSuchKey) {
		return driver.Fail(driver.Changed, driver.Never, "it has been deleted")
	}
	return err
}

func conditions(c driver.Condition) *blob.AccessConditions {
	var when blob.ModifiedAccessConditions
	if c.IfAbsent {
		when.IfNoneMatch = new(azcore.ETagAny)
	}
	if c.IfMatch != "" {
		when.IfMatch = new(azcore.ETag(c.IfMatch))
	}
	return &blob.AccessConditions{ModifiedAccessConditions: &when}
}

// Write makes a block blob, with its MD5, and holds none of it in memory.
func (d *Driver) Write(ctx context.Context, try driver.Retrier, bucket, key string, u driver.Upload) (string, error) {
	if !addressable(key) {
		return "", errName
	}
	put := func(ctx context.Context, build func(context.Context, *blockblob.Client) error) (h http.Header, err error) {
		err = try(ctx, func(ctx context.Context, doer driver.Doer) (err error) {
			h, err = d.headers(ctx, &request{http: doer, bucket: bucket, role: contributor, build: func(ctx context.Context, c *container.Client) error {
				return build(ctx, c.NewBlockBlobClient(key))
			}})
			return goneIsChanged(err, u.IfMatch)
		})
		return h, err
	}
	size := u.Content.Size()
	section := func(from, n int64) io.ReadSeekCloser {
		return streaming.NopCloser(io.NewSectionReader(u.Content, from, min(n, size-from)))
	}
	sum, err := md5Of(section(0, size))
	if err != nil {
		return "", err
	}
	metadata, when := map[string]*string{}, conditions(u.Condition)
	if u.Mark != "" {
		metadata[markName] = &u.Mark
	}
	commit := func(ctx context.Context, b *blockblob.Client) error {
		_, err := b.Upload(ctx, section(0, size), &blockblob.UploadOptions{Metadata: metadata, AccessConditions: when, TransactionalValidation: blob.TransferValidationTypeMD5(sum)})
		return err
	}
	if size > leastBlock {
		// The ids are this write's own, since two writers stage their blocks in one place.
		var ids []string
		writer, block := rand.Text(), max(leastBlock, size/blockblob.MaxBlocks+1)
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(blocksAtOnce)
		for from := int64(0); from < size && ctx.Err() == nil; from += block {
			id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%.25s%05d", writer, len(ids)))
			ids = append(ids, id)
			group.Go(func() error {
				sum, err := md5Of(section(from, block))
				if err == nil {
					_, err = put(ctx, func(ctx context.Context, b *blockblob.Client) error {
						_, err := b.StageBlock(ctx, id, section(from, block), &blockblob.StageBlockOptions{TransactionalValidation: blob.TransferValidationTypeMD5(sum)})
						return err
					})
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return "", err
		}
		commit = func(ctx context.Context, b *blockblob.Client) error {
			_, err := b.CommitBlockList(ctx, ids, &blockblob.CommitBlockListOptions{Metadata: metadata, AccessConditions: when, HTTPHeaders: &blob.HTTPHeaders{BlobContentMD5: sum}})
			return err
		}
	}
	if err := ctx.Err(); err != nil { // some blocks may have been left out
		return "", err
	}
	h, err := put(ctx, commit)
	if err == nil && h.Get("Etag") == "" {
		err = driver.Fail(driver.BadReply, driver.Never, "it has no ETag, so the file may not have been written")
	}
	return h.Get("Etag"), err
}

func md5Of(r io.Reader) ([]byte, error) {
	h := md5.New() //nolint:gosec // as above
	_, err := io.Copy(h, r)
	return h.Sum(nil), err
}
