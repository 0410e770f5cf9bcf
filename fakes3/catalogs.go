package fakes3

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/johannesboyne/gofakes3"
)

// The lists that gofakes3 would send without paging, or without URL encoding.

// limit reads a parameter from 1 to most, which is also its default.
func (x s3API) limit(name string, most int) (int, *apiError) {
	n, err := strconv.Atoi(cmp.Or(x.form.Get(name), strconv.Itoa(most)))
	if err != nil || n < 1 {
		return 0, invalidArgument(name + " must be an integer above 0")
	}
	return min(n, most), nil
}

func sendXML[T any](x s3API, root string, document T) *apiError {
	body := bytes.NewBufferString(xmlHeader)
	start := xml.StartElement{Name: xml.Name{Space: xmlNamespace, Local: root}}
	if xml.NewEncoder(body).EncodeElement(document, start) != nil {
		return errInternal
	}
	x.send(http.StatusOK, "application/xml", body.Bytes())
	return nil
}

// listBuckets answers ListBuckets. As on AWS, it pages only for a client that gives max-buckets.
func (x s3API) listBuckets() *apiError {
	limit, refusal := x.limit("max-buckets", math.MaxInt)
	after, err := base64.URLEncoding.DecodeString(x.form.Get("continuation-token"))
	if err != nil {
		return errBadToken
	}
	if refusal != nil {
		return refusal
	}
	if x.form.Has("max-buckets") {
		limit = min(limit, x.server.opts.PageSize)
	}
	type item struct {
		gofakes3.BucketInfo
		BucketRegion string
	}
	list := struct {
		Owner             string `xml:"Owner>ID"`
		Buckets           []item `xml:"Buckets>Bucket"`
		ContinuationToken string `xml:",omitempty"`
		Prefix            string `xml:",omitempty"`
	}{Owner: "fakes3", Prefix: x.form.Get("prefix")}
	all, _ := backend{x.server}.ListBuckets() // it cannot fail
	for _, b := range all {
		if b.Name <= string(after) || !strings.HasPrefix(b.Name, list.Prefix) {
			continue
		}
		if len(list.Buckets) == limit {
			list.ContinuationToken = base64.URLEncoding.EncodeToString([]byte(list.Buckets[limit-1].Name))
			break
		}
		list.Buckets = append(list.Buckets, item{b, cmp.Or(x.faults.Region, "us-east-1")})
	}
	return sendXML(x, "ListAllMyBucketsResult", list)
}

// listUploads answers ListMultipartUploads.
func (x s3API) listUploads() *apiError {
	limit, refusal := x.limit("max-uploads", maxPage)
	prefix := gofakes3.Prefix{Prefix: x.form.Get("prefix"), Delimiter: x.form.Get("delimiter")}
	if !x.faults.mayList(prefix.Prefix) {
		refusal = errDenied
	}
	marker := &gofakes3.UploadListMarker{Object: x.form.Get("key-marker"), UploadID: gofakes3.UploadID(x.form.Get("upload-id-marker"))}
	list, err := backend{x.server}.ListMultipartUploads(x.Bucket, marker, prefix, int64(limit))
	if err != nil {
		return errNoSuchBucket
	}
	if refusal != nil {
		return refusal
	}
	reply := struct {
		EncodingType string `xml:",omitempty"`
		*gofakes3.ListMultipartUploadsResult
	}{"", list}
	if x.form.Get("encoding-type") == "url" && !x.faults.IgnoreEncoding {
		reply.EncodingType = "url"
		keys := []*string{&list.KeyMarker, &list.NextKeyMarker, &list.Prefix, &list.Delimiter}
		for i := range list.Uploads {
			keys = append(keys, &list.Uploads[i].Key)
		}
		for i := range list.CommonPrefixes {
			keys = append(keys, &list.CommonPrefixes[i].Prefix)
		}
		encoder := document{query: &query{urlEncoded: true}, spaceAsPercent: x.faults.SpaceAsPercent}
		for _, key := range keys {
			*key = string(encoder.appendText(nil, []byte(*key)))
		}
	}
	return sendXML(x, "ListMultipartUploadsResult", reply)
}
