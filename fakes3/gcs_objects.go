package fakes3

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

func (x gcsAPI) noObject() *apiError {
	return &apiError{http.StatusNotFound, "notFound", "No such object: " + x.Bucket + "/" + x.Key}
}

// generationHolds judges ifGenerationMatch, in which 0 stands for no object.
func generationHolds(want string, e entry, exists bool) bool {
	return want == "" || !exists && want == "0" || exists && want == strconv.FormatInt(e.generation(), 10)
}

func (x gcsAPI) read(b *bucket) *apiError {
	e, ok := b.get(x.Key)
	switch {
	case !ok && x.faults.hidesMissing(x.Key):
		return errDenied
	case !ok || !generationHolds(x.form.Get("generation"), e, ok):
		return x.noObject()
	case !generationHolds(x.form.Get("ifGenerationMatch"), e, ok):
		return errGCSCondition
	case x.Kind == Head:
		return x.sendObject(&e)
	}
	o := e.object()
	h := x.w.Header()
	h.Set("Content-Type", "application/octet-stream")
	h.Set("X-Goog-Generation", strconv.FormatInt(e.generation(), 10))
	h.Set("X-Goog-Stored-Content-Length", strconv.FormatInt(o.Size, 10))
	http.ServeContent(x.w, x.r, "", o.Modified, o.section(0, o.Size))
	return nil
}

func (x gcsAPI) sendObject(e *entry) *apiError {
	doc, refusal := newGCSDocument(x.Bucket, x.form.Get("fields"), false)
	if refusal == nil {
		defer doc.release()
		x.send(http.StatusOK, gcsJSON, doc.appendObject(nil, e))
	}
	return refusal
}

func (x gcsAPI) delete(b *bucket) (refusal *apiError) {
	if b.putIf(deletion(x.Key), func(old entry, exists bool) bool {
		if !exists {
			refusal = x.noObject()
		} else if !generationHolds(x.form.Get("ifGenerationMatch"), old, exists) {
			refusal = errGCSCondition
		}
		return refusal == nil
	}) {
		x.w.WriteHeader(http.StatusNoContent)
	}
	return refusal
}

// A gcsUpload is an object on its way in. A resumable one lasts for several requests.
type gcsUpload struct {
	Name     string            `json:"name"`
	MD5      string            `json:"md5Hash"`
	Metadata map[string]string `json:"metadata"`

	mu        sync.Mutex
	condition string
	content   []byte
	stored    *entry
}

func (x gcsAPI) upload(b *bucket) *apiError {
	body, err := io.ReadAll(x.r.Body)
	if err != nil {
		return gcsInvalid("The body is incomplete.")
	}
	if id := x.form.Get("upload_id"); id != "" {
		return x.continueUpload(b, id, body)
	}
	u := &gcsUpload{Name: x.Key, condition: x.form.Get("ifGenerationMatch")}
	kind := x.form.Get("uploadType")
	switch kind {
	case "media":
		u.content = body
	case "multipart":
		err = u.readParts(x.r.Header.Get("Content-Type"), body)
	case "resumable":
		if len(body) > 0 {
			err = json.Unmarshal(body, u)
		}
	default:
		return gcsInvalid("uploadType must be media, multipart or resumable.")
	}
	if err != nil || u.Name == "" {
		return gcsInvalid("The upload has no name, or is malformed.")
	}
	if kind != "resumable" {
		return x.store(b, u)
	}
	if old, exists := b.get(u.Name); !generationHolds(u.condition, old, exists) {
		return errGCSCondition
	}
	id, scheme := fmt.Sprint("session-", x.server.sessions.Add(1)), "http"
	if x.r.TLS != nil {
		scheme = "https"
	}
	b.resumable.Store(id, u)
	x.w.Header().Set("Location", scheme+"://"+cmp.Or(x.r.Host, x.r.URL.Host)+x.r.URL.EscapedPath()+"?"+x.r.URL.RawQuery+"&upload_id="+id)
	x.send(http.StatusOK, "text/plain", nil)
	return nil
}

func (u *gcsUpload) readParts(contentType string, body []byte) error {
	_, params, err := mime.ParseMediaType(contentType)
	if err != nil {
		return err
	}
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	part, err := parts.NextRawPart()
	if err == nil {
		err = json.NewDecoder(part).Decode(u)
	}
	if err == nil {
		part, err = parts.NextRawPart()
	}
	if err == nil {
		u.content, err = io.ReadAll(part)
	}
	return err
}

// gcsChunk divides the size of every part of a resumable upload but the last.
const gcsChunk = 256 << 10

// continueUpload takes a part, whose Content-Range is "bytes FIRST-LAST/SIZE" with a star for what is not known.
func (x gcsAPI) continueUpload(b *bucket, id string, part []byte) *apiError {
	found, _ := b.resumable.Load(id)
	u, ok := found.(*gcsUpload)
	if !ok {
		return &apiError{http.StatusNotFound, "notFound", "No such upload."}
	}
	if x.Method == http.MethodDelete {
		b.resumable.Delete(id)
		return &apiError{499, "clientClosedRequest", "The upload was cancelled."}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stored != nil {
		return x.sendObject(u.stored)
	}
	span, size, _ := strings.Cut(strings.TrimPrefix(x.r.Header.Get("Content-Range"), "bytes "), "/")
	if span != "*" {
		var first, last int
		if _, err := fmt.Sscanf(span, "%d-%d", &first, &last); err != nil || first < 0 || first > len(u.content) || last-first+1 != len(part) || size == "*" && len(part)%gcsChunk != 0 {
			return gcsInvalid("The Content-Range does not fit the upload.")
		}
		u.content = append(u.content, part[min(len(u.content)-first, len(part)):]...) // what has arrived is never replaced
	}
	if size == strconv.Itoa(len(u.content)) {
		return x.store(b, u)
	}
	if len(u.content) > 0 {
		x.w.Header().Set("Range", fmt.Sprint("bytes=0-", len(u.content)-1))
	}
	status := http.StatusPermanentRedirect
	if x.r.Header.Get("X-Guploader-No-308") == "yes" {
		x.w.Header().Set("X-Http-Status-Code-Override", "308")
		status = http.StatusOK
	}
	x.send(status, "text/plain", nil)
	return nil
}

func (x gcsAPI) store(b *bucket, u *gcsUpload) *apiError {
	sum := md5.Sum(u.content)
	inHeader, _ := strings.CutPrefix(x.r.Header.Get("X-Goog-Hash"), "md5=")
	for _, claim := range []string{u.MD5, inHeader} {
		if claim != "" && !strings.HasPrefix(claim, "crc32c=") && claim != base64.StdEncoding.EncodeToString(sum[:]) {
			return gcsInvalid("The MD5 hash that was provided does not match the calculated one.")
		}
	}
	headers := map[string]string{}
	for name, value := range u.Metadata {
		headers[http.CanonicalHeaderKey(metadataHeader+name)] = value
	}
	w := newWritten(Object{Key: u.Name, Body: append([]byte{}, u.content...)}, headers)
	if !b.putIf(w, func(old entry, exists bool) bool { return generationHolds(u.condition, old, exists) }) {
		return errGCSCondition
	}
	u.content, u.stored = nil, w.entry()
	return x.sendObject(u.stored)
}
