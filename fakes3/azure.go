package fakes3

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// AzureAccount is the storage account whose containers are the buckets. It is the first part of
// a request's path, as with Azurite, so no S3 request reaches a bucket of that name.
const AzureAccount = "devstoreaccount1"

const azureKey = "ZmFrZS1rZXktb2YtZmFrZXMz"

// AzureConnection returns the connection string for a server at url, with a dummy key.
func AzureConnection(url string) string {
	return "AccountName=" + AzureAccount + ";AccountKey=" + azureKey + ";BlobEndpoint=" + url + "/" + AzureAccount
}

const azureHeader = "\ufeff" + `<?xml version="1.0" encoding="utf-8"?>`

var (
	errNoBlob       = &apiError{http.StatusNotFound, "BlobNotFound", "The specified blob does not exist."}
	errBlobExists   = &apiError{http.StatusConflict, "BlobAlreadyExists", "The specified blob already exists."}
	errNotMet       = &apiError{http.StatusPreconditionFailed, "ConditionNotMet", "The condition specified using HTTP conditional header(s) is not met."}
	errBadParameter = &apiError{http.StatusBadRequest, "InvalidQueryParameterValue", "Value for one of the query parameters specified in the request URI is invalid."}
	errBadBlocks    = &apiError{http.StatusBadRequest, "InvalidBlockList", "The specified block list is invalid."}

	// inAzure has Azure's words for the errors that the APIs share.
	inAzure = map[*apiError]*apiError{
		errSlowDown:     {http.StatusServiceUnavailable, "ServerBusy", "The server is busy."},
		errDenied:       {http.StatusForbidden, "AuthorizationPermissionMismatch", "This request is not authorized to perform this operation using this permission."},
		errNoSuchBucket: {http.StatusNotFound, "ContainerNotFound", "The specified container does not exist."},
	}
)

// An azureAPI is an exchange in the Blob API of Azure.
type azureAPI struct{ *exchange }

// describe reports whether the request is to this API.
func (x azureAPI) describe() bool {
	path, ok := strings.CutPrefix(x.r.URL.Path, "/"+AzureAccount+"/")
	if !ok {
		return false
	}
	header := make(http.Header, len(x.r.Header)) // Microsoft's client writes names in lower case, and in process they stay so
	for name, values := range x.r.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	x.r.Header = header
	x.Bucket, x.Key, _ = strings.Cut(path, "/")
	switch method := x.r.Method; {
	case method == http.MethodPut || method == http.MethodDelete:
		x.Kind = Write
	case x.Key != "" && method == http.MethodHead:
		x.Kind = Head
	case x.Key != "":
		x.Kind = Get
	case x.Bucket != "" && x.form.Get("comp") == "list":
		x.describeListing("startFrom", "marker", "maxresults")
	}
	return true
}

// admit has the faults of S3, of which those about a signature find none.
func (x azureAPI) admit() *apiError { return s3API(x).admit() }

func (x azureAPI) fail(e *apiError) {
	if e.status == http.StatusBadRequest {
		x.closeConnection()
	}
	e = cmp.Or(inAzure[e], e)
	x.w.Header().Set("X-Ms-Error-Code", e.code)
	x.send(e.status, "application/xml", fmt.Appendf(nil, azureHeader+"<Error><Code>%s</Code><Message>%s</Message></Error>", e.code, e.message))
}

func (x azureAPI) serve(b *bucket) *apiError {
	if x.malformed {
		return errInvalidURI
	}
	x.w.Header().Set("X-Ms-Version", x.r.Header.Get("X-Ms-Version"))
	switch {
	case x.form.Get("restype") == "account" && x.r.Header.Get("Authorization") == "" && !x.form.Has("sig"):
		return &apiError{http.StatusUnauthorized, "NoAuthenticationInformation", "Server failed to authenticate the request."}
	case x.form.Get("restype") == "account":
		x.w.Header().Set("X-Ms-Is-Hns-Enabled", strconv.FormatBool(x.server.opts.Hierarchical))
		x.send(http.StatusOK, "application/xml", nil)
	case b == nil:
		return errNoSuchBucket
	case x.Kind == List:
		return x.listBlobs(b)
	case x.Kind == Head || x.Kind == Get:
		return x.getBlob(b)
	case x.Key != "" && x.r.Method == http.MethodPut:
		return x.putBlob(b)
	case x.Key != "" && !b.has(x.Key):
		return errNoBlob
	case x.Key != "":
		b.put(deletion(x.Key))
		x.send(http.StatusAccepted, "application/xml", nil)
	default:
		return errBadParameter
	}
	return nil
}

// appendBlobTag appends Azure's ETag, which is no hash: each write has another.
func appendBlobTag(dst []byte, e *entry, f *facts) []byte {
	dst, n := append(dst, "0x8"...), noise(xxhash.Sum64(f.etag)^uint64(f.modified), e.number)
	for range 14 {
		dst, n = append(dst, "0123456789ABCDEF"[n&15]), n>>4
	}
	return dst
}

func blobTag(e *entry) string {
	var f facts
	e.describe(&f)
	return `"` + string(appendBlobTag(nil, e, &f)) + `"`
}

func tier(class []byte) string {
	switch string(class) {
	case standard:
		return "Hot"
	case "GLACIER", "DEEP_ARCHIVE":
		return "Archive"
	}
	return "Cool"
}

// unmet returns the refusal of a request whose conditions do not hold of the blob.
func (x azureAPI) unmet(e *entry, exists bool) *apiError {
	if x.r.Header.Get("If-None-Match") == "*" && exists {
		return errBlobExists
	}
	if want := x.r.Header.Get("If-Match"); want != "" && (!exists || strings.Trim(want, `"`) != strings.Trim(blobTag(e), `"`)) {
		return errNotMet
	}
	return nil
}

func (x azureAPI) getBlob(b *bucket) *apiError {
	h := x.w.Header()
	e, ok := b.get(x.Key)
	if x.server.opts.Hierarchical {
		h.Set("X-Ms-Resource-Type", "file")
		if folder := strings.TrimSuffix(x.Key, "/") + "/"; (!ok || folder == x.Key) && b.holds(folder) {
			e, ok = entry{key: []byte(folder)}, true
			h.Set("X-Ms-Resource-Type", "directory")
			h.Set("X-Ms-Meta-Hdi_isfolder", "true")
		}
	}
	if !ok {
		h.Del("X-Ms-Resource-Type")
		return errNoBlob
	}
	if refusal := x.unmet(&e, true); refusal != nil {
		return refusal
	}
	var f facts
	e.describe(&f)
	status, first, last := http.StatusOK, int64(0), f.size-1
	if span := cmp.Or(x.r.Header.Get("X-Ms-Range"), x.r.Header.Get("Range")); span != "" {
		if n, _ := fmt.Sscanf(span, "bytes=%d-%d", &first, &last); n == 0 || first < 0 || first >= f.size || last < first {
			return &apiError{http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The range specified is invalid for the current size of the resource."}
		}
		status, last = http.StatusPartialContent, min(last, f.size-1)
		h.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, f.size))
	} else if sum := f.appendMD5(nil); sum != nil {
		h.Set("Content-Md5", string(sum))
	}
	if e.written != nil {
		for name, value := range e.written.headers {
			h.Set(name, value)
		}
	}
	h.Set("Etag", blobTag(&e))
	h.Set("Last-Modified", time.UnixMilli(f.modified).UTC().Format(http.TimeFormat))
	h.Set("X-Ms-Access-Tier", tier(f.class))
	h.Set("X-Ms-Blob-Type", "BlockBlob")
	h.Set("Content-Length", strconv.FormatInt(last+1-first, 10))
	if x.w.WriteHeader(status); x.Kind == Get {
		_, _ = io.Copy(x.w, e.object().section(first, last+1-first)) // it fails only if the client has left
	}
	return nil
}

// A blockID names a block that has been staged, and not committed.
type blockID struct{ bucket, key, id string }

// putBlob answers Put Blob, Put Block and Put Block List.
func (x azureAPI) putBlob(b *bucket) (refusal *apiError) {
	body, err := io.ReadAll(x.r.Body)
	if err != nil {
		x.reset()
	}
	sum := md5.Sum(body)
	if want := x.r.Header.Get("Content-Md5"); want != "" && want != base64.StdEncoding.EncodeToString(sum[:]) {
		return &apiError{http.StatusBadRequest, "Md5Mismatch", "The MD5 value specified in the request did not match with the MD5 value calculated by the server."}
	}
	o, staged := Object{Key: x.Key, Body: body}, &x.server.blocks
	switch x.form.Get("comp") {
	case "":
	case "block":
		staged.Store(blockID{x.Bucket, x.Key, x.form.Get("blockid")}, body)
		x.send(http.StatusCreated, "application/xml", nil)
		return nil
	case "blocklist":
		var list struct {
			IDs []string `xml:",any"`
		}
		if xml.Unmarshal(body, &list) != nil {
			return errBadBlocks
		}
		o.Body = []byte{}
		for _, id := range list.IDs {
			block, _ := staged.Load(blockID{x.Bucket, x.Key, id})
			content, ok := block.([]byte)
			if !ok {
				return errBadBlocks
			}
			o.Body = append(o.Body, content...)
		}
		// Azure keeps the MD5 that it is told, and computes none.
		told, _ := base64.StdEncoding.DecodeString(x.r.Header.Get("X-Ms-Blob-Content-Md5"))
		o.ETag = cmp.Or(hex.EncodeToString(told), fmt.Sprintf("%x-%d", md5.Sum(o.Body), len(list.IDs)))
	default:
		return errBadParameter
	}
	headers := map[string]string{"Content-Type": cmp.Or(x.r.Header.Get("X-Ms-Blob-Content-Type"), "application/octet-stream")}
	for name, values := range x.r.Header {
		if strings.HasPrefix(name, "X-Ms-Meta-") {
			headers[name] = values[0]
		}
	}
	w := newWritten(o, headers)
	if !b.putIf(w, func(old entry, exists bool) bool {
		refusal = x.unmet(&old, exists)
		return refusal == nil
	}) {
		return refusal
	}
	for id := range staged.Range { // a write discards every staged block, another writer's too
		if id, _ := id.(blockID); id.bucket == x.Bucket && id.key == x.Key {
			staged.Delete(id)
		}
	}
	x.w.Header().Set("Etag", blobTag(w.entry()))
	x.send(http.StatusCreated, "application/xml", nil)
	return nil
}
