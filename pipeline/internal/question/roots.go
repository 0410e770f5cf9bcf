package question

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Roots returns the folder of each resource, as it was written. There is at least one.
func (q *Question) Roots() (roots []record.Root) {
	for _, src := range q.Asked() {
		prefix := src.Prefix
		if src.rooted { // a layout may have gone deeper
			if prefix = src.root; strings.HasPrefix(src.Prefix, prefix+"/") {
				prefix += "/"
			}
		}
		roots = append(roots, record.Root{Scheme: src.scheme, Bucket: src.Bucket, Prefix: keypath.Folder(prefix)})
	}
	return slices.Compact(roots)
}

// Schema returns that of a list of the question's objects.
func (q *Question) Schema() record.Schema {
	s := q.Traits().Schema()
	s.Root = q.Roots()[0]
	return s
}

func schemeOf(uri string) string {
	scheme, _, _ := strings.Cut(uri, "://")
	return strings.ToLower(scheme)
}
