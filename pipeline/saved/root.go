package saved

import (
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A root is the folder that the names of a listing are relative to. The zero root changes nothing.
type root struct{ bucket, folder string }

func parseRoot(address string) (r root, err error) {
	if address == "" {
		return r, nil
	}
	if r.bucket, r.folder, _ = match.SplitURI(address); r.bucket == "" || !addressLine.MatchString(address) {
		return root{}, refusal.Errorf("the root %.80q is no folder such as s3://bucket/folder/", address)
	}
	if r.folder != "" && !strings.HasSuffix(r.folder, "/") {
		r.folder += "/"
	}
	return r, nil
}

// resolve makes the names of a page whole, in one allocation.
func (r root) resolve(objects []pipeline.Object) {
	if r.bucket == "" {
		return
	}
	size := 0
	for i := range objects {
		size += len(r.folder) + len(objects[i].Key)
	}
	var keys strings.Builder
	keys.Grow(size)
	for i := range objects {
		start := keys.Len()
		keys.WriteString(r.folder)
		keys.WriteString(objects[i].Key)
		objects[i].Bucket, objects[i].Key = r.bucket, keys.String()[start:]
	}
}
