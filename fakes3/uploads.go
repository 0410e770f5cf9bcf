package fakes3

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/johannesboyne/gofakes3"
)

type upload struct {
	key, id   string
	initiated time.Time
	headers   map[string]string
	parts     map[int]Object
	overtaken bool // its key has been written or deleted since it began
}

func compareUploads(x, y *upload) int {
	return cmp.Or(strings.Compare(x.key, y.key), strings.Compare(x.id, y.id))
}

// withUpload calls use with the bucket's lock held, and the upload's index.
func (s backend) withUpload(bucketName, key string, id gofakes3.UploadID, use func(b *bucket, i int) error) error {
	b, err := s.find(bucketName)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	i, found := slices.BinarySearchFunc(b.uploads, &upload{key: key, id: string(id)}, compareUploads)
	if !found {
		return gofakes3.ErrNoSuchUpload
	}
	return use(b, i)
}

func (s backend) CreateMultipartUpload(bucket, key string, headers map[string]string) (gofakes3.UploadID, error) {
	b, err := s.find(bucket)
	if err != nil {
		return "", err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.numbered++
	id := fmt.Sprintf("%08x%016x", b.numbered, noise(b.numbered, 0)) // it sorts after those given before
	u := &upload{key: key, id: id, initiated: time.Now(), headers: headers, parts: map[int]Object{}}
	i, _ := slices.BinarySearchFunc(b.uploads, u, compareUploads)
	b.uploads = slices.Insert(b.uploads, i, u)
	return gofakes3.UploadID(id), nil
}

func (s backend) UploadPart(bucketName, key string, id gofakes3.UploadID, number int, size int64, body io.Reader) (string, error) {
	content, err := gofakes3.ReadAll(body, size)
	if err != nil {
		return "", err
	}
	part := newWritten(Object{Body: content}, nil).Object
	return `"` + part.ETag + `"`, s.withUpload(bucketName, key, id, func(b *bucket, i int) error {
		b.uploads[i].parts[number] = part
		return nil
	})
}

func (s backend) AbortMultipartUpload(bucketName, key string, id gofakes3.UploadID) error {
	return s.withUpload(bucketName, key, id, func(b *bucket, i int) error {
		b.uploads = slices.Delete(b.uploads, i, i+1)
		return nil
	})
}

func (s backend) CompleteMultipartUpload(bucket, key string, id gofakes3.UploadID, in *gofakes3.CompleteMultipartUploadRequest) (gofakes3.VersionID, string, error) {
	return s.CompleteMultipartUploadConditional(bucket, key, id, in, nil)
}

func (s backend) CompleteMultipartUploadConditional(
	bucketName, key string, id gofakes3.UploadID, in *gofakes3.CompleteMultipartUploadRequest, conditions *gofakes3.WriteConditions,
) (version gofakes3.VersionID, etag string, err error) {
	err = s.withUpload(bucketName, key, id, func(b *bucket, i int) error {
		w, err := b.uploads[i].assemble(in.Parts)
		if err != nil {
			return err
		}
		old, exists := b.lookup(key, false)
		if err := conditions.Check(exists, `"`+old.object().ETag+`"`); err != nil {
			return err
		}
		if conditions != nil && b.uploads[i].overtaken {
			return gofakes3.ErrConditionalRequestConflict
		}
		b.store(w)
		b.uploads = slices.Delete(b.uploads, i, i+1)
		version, etag = b.shownID(w.entry()), `"`+w.ETag+`"`
		return nil
	})
	return version, etag, err
}

func (u *upload) assemble(parts []gofakes3.CompletedPart) (*written, error) {
	var (
		bodies [][]byte
		sums   []byte
	)
	for i, asked := range parts {
		part, ok := u.parts[asked.PartNumber]
		switch {
		case i > 0 && asked.PartNumber <= parts[i-1].PartNumber:
			return nil, gofakes3.ErrInvalidPartOrder
		case !ok || strings.Trim(asked.ETag, `"`) != part.ETag:
			return nil, gofakes3.ErrInvalidPart
		}
		bodies = append(bodies, part.Body)
		sums, _ = hex.AppendDecode(sums, []byte(part.ETag)) // newWritten made it
	}
	// As on AWS, the object is dated by the start of its upload.
	return received(Object{Key: u.key, Body: bytes.Join(bodies, nil), ETag: fmt.Sprintf("%x-%d", md5.Sum(sums), len(parts))}, u.headers), nil
}

func (s backend) ListParts(bucketName, key string, id gofakes3.UploadID, after int, limit int64) (*gofakes3.ListMultipartUploadPartsResult, error) {
	list := &gofakes3.ListMultipartUploadPartsResult{Bucket: bucketName, Key: key, UploadID: id, StorageClass: standard, PartNumberMarker: after, MaxParts: limit}
	return list, s.withUpload(bucketName, key, id, func(b *bucket, i int) error {
		parts := b.uploads[i].parts
		for _, number := range slices.Sorted(maps.Keys(parts)) {
			if number <= after {
				continue
			}
			if list.IsTruncated = len(list.Parts) == min(int(limit), s.opts.PageSize); list.IsTruncated {
				break
			}
			part := parts[number]
			list.NextPartNumberMarker = number
			list.Parts = append(list.Parts, gofakes3.ListMultipartUploadPartItem{
				PartNumber: number, LastModified: gofakes3.NewContentTime(part.Modified), ETag: `"` + part.ETag + `"`, Size: part.Size,
			})
		}
		return nil
	})
}

func (s backend) ListMultipartUploads(bucket string, marker *gofakes3.UploadListMarker, prefix gofakes3.Prefix, limit int64) (*gofakes3.ListMultipartUploadsResult, error) {
	b, err := s.find(bucket)
	if err != nil {
		return nil, err
	}
	marker = cmp.Or(marker, &gofakes3.UploadListMarker{})
	q, dialect := &query{prefix: prefix.Prefix, delimiter: prefix.Delimiter}, s.faults.Load().Dialect
	list := &gofakes3.ListMultipartUploadsResult{
		Bucket: bucket, KeyMarker: marker.Object, UploadIDMarker: marker.UploadID, MaxUploads: limit, Prefix: q.prefix, Delimiter: q.delimiter,
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	// Without an id, the key marker is exclusive: no id sorts after a tilde.
	after := &upload{key: marker.Object, id: cmp.Or(string(marker.UploadID), "~")}
	last := marker.Object
	for _, u := range b.uploads[sort.Search(len(b.uploads), func(i int) bool { return compareUploads(b.uploads[i], after) > 0 }):] {
		folder := q.folderOf(u.key)
		if !strings.HasPrefix(u.key, q.prefix) || folder != "" && folder <= last || dialect == MinIO && q.prefix != "" && u.key != q.prefix {
			continue
		}
		if list.IsTruncated = len(list.Uploads)+len(list.CommonPrefixes) == min(int(limit), s.opts.PageSize); list.IsTruncated {
			break
		}
		if last = cmp.Or(folder, u.key); folder != "" {
			list.CommonPrefixes, list.NextUploadIDMarker = append(list.CommonPrefixes, gofakes3.CommonPrefix{Prefix: folder}), ""
		} else {
			list.NextUploadIDMarker = gofakes3.UploadID(u.id)
			list.Uploads = append(list.Uploads, gofakes3.ListMultipartUploadItem{
				Key: u.key, UploadID: gofakes3.UploadID(u.id), StorageClass: standard, Initiated: gofakes3.NewContentTime(u.initiated.UTC()),
			})
		}
		list.NextKeyMarker = last
	}
	if dialect == SeaweedFS {
		slices.SortFunc(list.Uploads, func(x, y gofakes3.ListMultipartUploadItem) int { return cmp.Compare(x.UploadID[8:], y.UploadID[8:]) })
	}
	return list, nil
}
