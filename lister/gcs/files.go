package gcs

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store"
)

const (
	// markName is where an object's metadata keeps the mark of its upload.
	markName = "scan-mark"
	// partSize is the most that one request sends. The service wants a multiple of 256 KiB.
	partSize = 8 << 20
)

// Stat describes an object. Its version is its generation.
func (d *Driver) Stat(ctx context.Context, doer driver.Doer, bucket, key string) (driver.Info, error) {
	o, err := d.describe(ctx, doer, bucket, key, "name,generation,size,updated,metadata")
	if err != nil {
		return driver.Info{}, err
	}
	size, sizeErr := strconv.ParseUint(string(o.Size), 10, 63)
	modified, timeErr := time.Parse(time.RFC3339, string(o.Updated))
	if sizeErr != nil || timeErr != nil {
		return driver.Info{}, store.Unusable(errors.New("it lacks the object's size or time"))
	}
	return driver.Info{Size: int64(size), Modified: modified.UTC(), Version: string(o.Generation), Mark: o.Metadata[markName]}, nil
}

// Read opens an object, or a part of one generation.
func (d *Driver) Read(ctx context.Context, doer driver.Doer, bucket, key string, part driver.Part) (io.ReadCloser, driver.Info, error) {
	header := http.Header{"Accept-Encoding": {"gzip"}} // or the service would unpack what is stored as gzip
	span, whole := fmt.Sprintf("%d-%d", part.Offset, part.Offset+part.Length-1), part == driver.Part{}
	if !whole {
		header.Set("Range", "bytes="+span)
	}
	resp, err := d.send(ctx, doer, request{
		right: rightToRead, path: "/download" + objectsPath(bucket) + "/" + url.PathEscape(key), header: header,
		query: params("alt", "media", "ifGenerationMatch", part.Version),
	})
	if errors.Is(err, driver.NoSuchKey) && !whole {
		err = driver.Fail(driver.Changed, driver.Never, "it has been deleted")
	}
	if err != nil {
		return nil, driver.Info{}, err
	}
	info := driver.Info{Size: resp.ContentLength, Version: resp.Header.Get("X-Goog-Generation")}
	if info.Size < 0 {
		if info.Size, err = strconv.ParseInt(resp.Header.Get("X-Goog-Stored-Content-Length"), 10, 64); err != nil {
			info.Size = -1
		}
	}
	info.Modified, _ = http.ParseTime(resp.Header.Get("Last-Modified")) // zero if it is not known
	isPart := strings.HasPrefix(resp.Header.Get("Content-Range"), "bytes "+span+"/") || resp.StatusCode == http.StatusOK && part.Offset == 0 && info.Size == part.Length
	switch {
	case info.Version == "" || whole && (info.Size < 0 || resp.StatusCode != http.StatusOK):
		err = store.Unusable(errors.New("it is not an object's content"))
	case !whole && info.Version != part.Version:
		err = driver.Fail(driver.Changed, driver.Never, "it has another generation")
	case !whole && !isPart:
		err = store.Unusable(errors.New("it is not the part that was asked for"))
	default:
		return resp.Body, info, nil
	}
	_ = resp.Body.Close() // unread, and err matters more
	return nil, driver.Info{}, err
}

// Write uploads in one request, or above 8 MiB in a session of several. The service checks the
// content's MD5, and the condition, before the object appears.
func (d *Driver) Write(ctx context.Context, try driver.Retrier, bucket, key string, u driver.Upload) (string, error) {
	sum, size := md5.New(), u.Content.Size()
	if _, err := io.Copy(sum, io.NewSectionReader(u.Content, 0, size)); err != nil {
		return "", fmt.Errorf("read what is to be written: %w", err)
	}
	description, err := json.Marshal(struct {
		Name        string            `json:"name"`
		ContentType string            `json:"contentType"`
		MD5         string            `json:"md5Hash"`
		Metadata    map[string]string `json:"metadata"`
	}{key, "application/octet-stream", base64.StdEncoding.EncodeToString(sum.Sum(nil)), map[string]string{markName: u.Mark}})
	if err != nil {
		return "", err
	}
	w := writing{driver: d, path: "/upload" + objectsPath(bucket), key: key, generation: u.IfMatch, description: description, content: u.Content}
	if u.IfAbsent {
		w.generation = "0"
	}
	if size <= partSize {
		err = try(ctx, w.sendWhole)
	} else {
		for err = try(ctx, w.begin); err == nil && w.stored == nil; {
			err = try(ctx, w.sendPart)
		}
	}
	if err != nil {
		return "", err
	}
	return string(w.stored.Generation), nil
}

// A writing is one upload. Each of its methods is one try at one request.
type writing struct {
	driver      *Driver
	path, key   string
	generation  string // that the object must have
	description []byte
	content     *io.SectionReader

	session string // the query that names it, which is a secret
	arrived int64
	stored  *object
}

func (w *writing) post(kind, contentType string, body io.Reader, size int64) request {
	return request{
		method: http.MethodPost, right: rightToWrite, path: w.path, header: http.Header{"Content-Type": {contentType}}, body: body, size: size,
		query: params("uploadType", kind, "name", w.key, "ifGenerationMatch", w.generation),
	}
}

func (w *writing) sendWhole(ctx context.Context, doer driver.Doer) error {
	boundary, size := rand.Text(), w.content.Size()
	head := fmt.Sprintf("--%s\r\nContent-Type: application/json\r\n\r\n%s\r\n--%[1]s\r\nContent-Type: application/octet-stream\r\n\r\n", boundary, w.description)
	tail := "\r\n--" + boundary + "--\r\n"
	body := io.MultiReader(strings.NewReader(head), io.NewSectionReader(w.content, 0, size), strings.NewReader(tail))
	resp, err := w.driver.send(ctx, doer, w.post("multipart", "multipart/related; boundary="+boundary, body, int64(len(head)+len(tail))+size))
	if err == nil {
		w.stored, err = readObject(resp, w.key)
	}
	return err
}

// begin keeps only the query of the session's address, so that no reply can lead to another host.
func (w *writing) begin(ctx context.Context, doer driver.Doer) error {
	resp, err := w.driver.send(ctx, doer, w.post("resumable", "application/json", bytes.NewReader(w.description), int64(len(w.description))))
	if err != nil {
		return err
	}
	discard(resp)
	address, err := resp.Location()
	if err != nil || address.Query().Get("upload_id") == "" {
		return store.Unusable(errors.New("it begins no upload"))
	}
	w.session = address.RawQuery
	return nil
}

// sendPart goes on from what is known to have arrived. The service passes over bytes that it has.
func (w *writing) sendPart(ctx context.Context, doer driver.Doer) error {
	size := w.content.Size()
	n := min(partSize, size-w.arrived)
	query, _ := url.ParseQuery(w.session) // begin has found the id in it
	resp, err := w.driver.send(ctx, doer, request{
		method: http.MethodPut, right: rightToWrite, path: w.path, query: query, body: io.NewSectionReader(w.content, w.arrived, n), size: n,
		header: http.Header{"Content-Range": {fmt.Sprintf("bytes %d-%d/%d", w.arrived, w.arrived+n-1, size)}, "X-Guploader-No-308": {"yes"}},
	})
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusPermanentRedirect && resp.Header.Get("X-Http-Status-Code-Override") != "308" {
		w.stored, err = readObject(resp, w.key)
		return err
	}
	discard(resp)
	last, err := strconv.ParseInt(strings.TrimPrefix(resp.Header.Get("Range"), "bytes=0-"), 10, 64)
	if err != nil || last < w.arrived || last >= min(w.arrived+n, size-1) {
		return driver.Fail("", driver.Always, "the upload does not get past byte %d", w.arrived)
	}
	w.arrived = last + 1
	return nil
}

// discard frees the connection of a reply whose headers say all.
func discard(resp *http.Response) {
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, maxValue))
	_ = resp.Body.Close()
}
