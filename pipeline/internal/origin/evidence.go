package origin

import (
	"fmt"
	"path"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
)

// evidence is what all the keys of a listing have in common. Where the listing does not say what it covers,
// that is the only sign of a narrower question.
type evidence struct {
	// byPrefix says that nothing but a prefix can have narrowed it, as with an Inventory.
	byPrefix bool
	// byShape says that the depth and the order of its keys count, as they do for a file.
	byShape  bool
	defaults *match.Matcher

	some, files    bool   // it has keys; and some that are no markers
	folder, ending string // of them all
	hidden, marker bool   // it has such a name

	least, most int    // of the slashes in a file's key
	last        []byte // the greatest key
	shuffled    bool   // its keys are out of order
	gapped      bool   // it has been found to lack a key before the last
}

func newEvidence(byPrefix bool) *evidence {
	return &evidence{byPrefix: byPrefix, least: keypath.MaxKey, defaults: question.DefaultMatcher()}
}

// stem returns a key up to its last folder, or the name of a path key, as in "t/year=".
func stem(key string) string {
	return key[:strings.LastIndexAny(key, "/=")+1]
}

func (e *evidence) see(key string) {
	if !e.some {
		e.some, e.folder = true, strings.Clone(keypath.Folder(key))
	}
	for !strings.HasPrefix(key, e.folder) {
		e.folder = stem(e.folder[:len(e.folder)-1])
	}
	if key < string(e.last) {
		e.shuffled = true
	} else {
		e.last = append(e.last[:0], key...)
	}
	if depth := strings.Count(key, "/"); !strings.HasSuffix(key, "/") {
		e.least, e.most = min(e.least, depth), max(e.most, depth)
	}
	switch {
	case e.byPrefix:
		return
	case strings.HasSuffix(key, "/"):
		e.marker = true
	case !e.files:
		e.files, e.ending = true, strings.Clone(path.Ext(key))
	case !strings.HasSuffix(key, e.ending):
		e.ending = ""
	}
	e.hidden = e.hidden || e.defaults.Match(key) >= 0
}

// against says what suggests that the listing would lack a key even if the object had been there, or is "".
func (e *evidence) against(key string) string {
	switch marker := strings.HasSuffix(key, "/"); {
	case !strings.HasPrefix(key, e.folder):
		return fmt.Sprintf("all of it lies under %q", e.folder)
	case e.byPrefix || !e.some:
	case !e.hidden && e.defaults.Match(key) >= 0:
		return "it has no name that the default exclusions hide (save it with --no-default-excludes, or give du and diff --default-excludes)"
	case marker && !e.marker:
		return "it has no folder marker"
	case !marker && !strings.HasSuffix(key, e.ending):
		return fmt.Sprintf("all its names end in %q", e.ending)
	case e.byShape:
		return e.outOfShape(key)
	}
	return ""
}

// outOfShape finds the signs of a pattern such as */*, and of a list that has lost its end.
func (e *evidence) outOfShape(key string) string {
	depth, file := strings.Count(key, "/"), e.files && !strings.HasSuffix(key, "/")
	switch after := key > string(e.last); {
	case file && depth < e.least:
		return "all of it lies in deeper folders"
	case file && depth > e.most:
		return "none of it lies in so deep a folder"
	case after && (!e.shuffled || !e.gapped):
		return fmt.Sprintf("it ends at %q, as if --limit or a failure had cut it", e.last)
	default:
		e.gapped = e.gapped || !after
		return ""
	}
}
