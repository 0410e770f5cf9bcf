package fakes3

import (
	"cmp"
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/johannesboyne/gofakes3"
)

// backend is the server's buckets as gofakes3 wants them.
type backend struct{ *Server }

func (s backend) find(name string) (*bucket, error) {
	if b := s.bucket(name); b != nil {
		return b, nil
	}
	return nil, gofakes3.BucketNotFound(name)
}

func (s backend) ListBuckets() ([]gofakes3.BucketInfo, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	infos := make([]gofakes3.BucketInfo, 0, len(s.buckets))
	for _, name := range slices.Sorted(maps.Keys(s.buckets)) {
		infos = append(infos, gofakes3.BucketInfo{Name: name, CreationDate: gofakes3.NewContentTime(time.Unix(derivedEpoch, 0))})
	}
	return infos, nil
}

func (s backend) ListBucket(name string, prefix *gofakes3.Prefix, page gofakes3.ListBucketPage) (*gofakes3.ObjectList, error) {
	b, err := s.find(name)
	if err != nil {
		return nil, err
	}
	list := gofakes3.NewObjectList()
	q := &query{bucket: b, prefix: prefix.Prefix, delimiter: prefix.Delimiter, at: position{marker: page.Marker}, limit: min(int(page.MaxKeys), s.opts.PageSize)}
	if q.limit == 0 {
		return list, nil
	}
	var last string
	list.IsTruncated = q.page(func(e *entry) {
		if last = string(e.key); e.folder {
			list.AddPrefix(last)
			return
		}
		o := e.object()
		list.Add(&gofakes3.Content{
			Key: o.Key, Size: o.Size, ETag: `"` + o.ETag + `"`,
			LastModified: gofakes3.NewContentTime(o.Modified), StorageClass: gofakes3.StorageClass(o.StorageClass),
		})
	})
	if list.IsTruncated {
		list.NextMarker = last
	}
	return list, nil
}

func (s backend) CreateBucket(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] != nil {
		return gofakes3.ResourceError(gofakes3.ErrBucketAlreadyExists, name)
	}
	s.buckets[name] = &bucket{}
	return nil
}

func (s backend) BucketExists(name string) (bool, error) { return s.bucket(name) != nil, nil }

func (s backend) DeleteBucket(name string) error {
	b, err := s.find(name)
	if err != nil {
		return err
	}
	if (&query{bucket: b, versions: true}).page(nil) {
		return gofakes3.ResourceError(gofakes3.ErrBucketNotEmpty, name)
	}
	return s.ForceDeleteBucket(name)
}

func (s backend) ForceDeleteBucket(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.buckets, name)
	return nil
}

func (s backend) HeadObject(bucket, key string) (*gofakes3.Object, error) {
	return s.GetObject(bucket, key, nil)
}

func (s backend) GetObject(bucket, key string, want *gofakes3.ObjectRangeRequest) (*gofakes3.Object, error) {
	return s.GetObjectVersion(bucket, key, "", want)
}

func (s backend) HeadObjectVersion(bucket, key string, id gofakes3.VersionID) (*gofakes3.Object, error) {
	return s.GetObjectVersion(bucket, key, id, nil)
}

func (s backend) GetObjectVersion(bucket, key string, id gofakes3.VersionID, want *gofakes3.ObjectRangeRequest) (*gofakes3.Object, error) {
	b, err := s.find(bucket)
	if err != nil {
		return nil, err
	}
	e, ok := b.getVersion(key, string(id))
	switch {
	case !ok && id == "":
		return nil, gofakes3.KeyNotFound(key)
	case !ok:
		return nil, gofakes3.ErrNoSuchVersion
	case e.marker:
		return nil, gofakes3.ErrMethodNotAllowed
	}
	o := e.object()
	part, err := want.Range(o.Size)
	if err != nil {
		return nil, err
	}
	span := cmp.Or(part, &gofakes3.ObjectRange{Length: o.Size})
	content := o.section(span.Start, span.Length)
	headers := map[string]string{}
	if e.written != nil {
		maps.Copy(headers, e.written.headers)
	}
	headers["Last-Modified"], headers[etagHeader] = o.Modified.Format(http.TimeFormat), o.ETag
	if o.StorageClass != standard {
		headers[storageClassHeader] = o.StorageClass
	}
	if o.Restoring {
		headers["X-Amz-Restore"] = `ongoing-request="true"`
	} else if !o.RestoredUntil.IsZero() {
		headers["X-Amz-Restore"] = `ongoing-request="false", expiry-date="` + o.RestoredUntil.UTC().Format(http.TimeFormat) + `"`
	}
	hash, _ := hex.DecodeString(o.ETag) // for copies; etagHeader has the whole of it
	return &gofakes3.Object{Name: key, Metadata: headers, Size: o.Size, Contents: io.NopCloser(content), Hash: hash, Range: part, VersionID: b.versionID(&e)}, nil
}

const storageClassHeader = "X-Amz-Storage-Class"

func (s backend) PutObject(bucket, key string, headers map[string]string, body io.Reader, size int64, conditions *gofakes3.PutConditions) (gofakes3.PutObjectResult, error) {
	b, err := s.find(bucket)
	if err != nil {
		return gofakes3.PutObjectResult{}, err
	}
	content, err := gofakes3.ReadAll(body, size)
	if err != nil {
		return gofakes3.PutObjectResult{}, err
	}
	w := received(Object{Key: key, Body: content}, headers)
	b.putIf(w, func(old entry, exists bool) bool {
		err = check(conditions, old, exists)
		return err == nil
	})
	return gofakes3.PutObjectResult{VersionID: b.versionID(w.entry())}, err
}

// received returns an object with what its request's headers say of it.
func received(o Object, headers map[string]string) *written {
	o.Modified, _ = http.ParseTime(headers["Last-Modified"]) // gofakes3 sets it
	o.StorageClass = headers[storageClassHeader]
	kept := maps.Clone(headers)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return strings.HasPrefix(name, "X-Amz-") && !strings.HasPrefix(name, "X-Amz-Meta-")
	})
	return newWritten(o, kept)
}

func check(c *gofakes3.PutConditions, old entry, exists bool) error {
	matches := func(tag string) bool { return exists && (tag == "*" || strings.Trim(tag, `"`) == old.object().ETag) }
	switch {
	case c == nil:
	case c.IfMatch != nil && !exists:
		return gofakes3.ErrNoSuchKey
	case c.IfMatch != nil && !matches(*c.IfMatch), c.IfNoneMatch != nil && matches(*c.IfNoneMatch):
		return gofakes3.ErrPreconditionFailed
	}
	return nil
}

func (s backend) CopyObject(fromBucket, fromKey, toBucket, toKey string, headers map[string]string) (gofakes3.CopyObjectResult, error) {
	return gofakes3.CopyObject(s, fromBucket, fromKey, toBucket, toKey, headers)
}

func (s backend) DeleteObject(bucket, key string) (gofakes3.ObjectDeleteResult, error) {
	return s.DeleteObjectVersion(bucket, key, "")
}

func (s backend) DeleteObjectVersion(bucket, key string, id gofakes3.VersionID) (gofakes3.ObjectDeleteResult, error) {
	b, err := s.find(bucket)
	if err != nil {
		return gofakes3.ObjectDeleteResult{}, err
	}
	if id != "" {
		return gofakes3.ObjectDeleteResult{IsDeleteMarker: b.deleteVersion(key, string(id)), VersionID: id}, nil
	}
	marker := deletion(key)
	b.put(marker)
	id = b.versionID(marker.entry())
	return gofakes3.ObjectDeleteResult{IsDeleteMarker: id != "", VersionID: id}, nil
}

func (s backend) DeleteMulti(bucket string, keys ...string) (gofakes3.MultiDeleteResult, error) {
	objects := make([]gofakes3.ObjectID, len(keys))
	for i, key := range keys {
		objects[i].Key = key
	}
	return s.DeleteMultiVersions(bucket, objects...)
}

func (s backend) DeleteMultiVersions(bucket string, objects ...gofakes3.ObjectID) (gofakes3.MultiDeleteResult, error) {
	for _, o := range objects {
		if _, err := s.DeleteObjectVersion(bucket, o.Key, gofakes3.VersionID(o.VersionID)); err != nil {
			return gofakes3.MultiDeleteResult{}, err
		}
	}
	return gofakes3.MultiDeleteResult{Deleted: objects}, nil
}

func (s backend) VersioningConfiguration(bucket string) (gofakes3.VersioningConfiguration, error) {
	b, err := s.find(bucket)
	if err != nil {
		return gofakes3.VersioningConfiguration{}, err
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	return gofakes3.VersioningConfiguration{Status: b.versioning}, nil
}

func (s backend) SetVersioningConfiguration(bucket string, v gofakes3.VersioningConfiguration) error {
	status := gofakes3.VersioningSuspended
	if v.Enabled() {
		status = gofakes3.VersioningEnabled
	}
	s.ensure(bucket).setVersioning(status)
	return nil
}

// ListBucketVersions is never asked: the exchange answers before gofakes3 sees the request.
func (s backend) ListBucketVersions(string, *gofakes3.Prefix, *gofakes3.ListBucketVersionsPage) (*gofakes3.ListBucketVersionsResult, error) {
	return nil, gofakes3.ErrNotImplemented
}

// gofakes3 would pass over a backend that lacks a method of these, and say nothing.
var _ interface {
	gofakes3.VersionedBackend
	gofakes3.MultipartBackend
	gofakes3.ConditionalMultipartBackend
} = backend{}
