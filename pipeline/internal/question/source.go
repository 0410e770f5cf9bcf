package question

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune"
)

// A Source is one resource, with what a layout or Options.Folders makes of its glob.
type Source struct {
	match.Resource
	Layout  bool     // the layout is read from Prefix on, or from rootDepth folders below it
	Tree    bool     // the layout's tree should be there
	Variant *Variant // nil if the dataset names it

	scheme     string // as it was written, in lower case
	excludable bool   // wildcards find its objects, so exclusions apply
	segments   int
	rootDepth  int
	rooted     bool // the resource had no glob, and its path was root
	root       string
	reach      *match.Pattern // of a Layout: all that is below its roots, or else its own glob
	former     *match.Pattern // the narrower Pattern of earlier releases, if it has grown
}

// Named reports whether the source is the one object whose key is Prefix.
func (src Source) Named() bool { return src.Pattern == nil }

// Glob returns the pattern as text, or "" if there is none.
func (src Source) Glob() string {
	if src.Named() {
		return ""
	}
	return src.Pattern.String()
}

func (src Source) String() string { return src.Root() + src.Glob() }

// identity is what the source adds to a fingerprint.
func (src Source) identity() []string {
	if src.former != nil {
		src.Pattern = src.former
	}
	return []string{"resource", src.Bucket, src.Prefix, src.Glob()}
}

// layoutIdentity is what a layout adds to a fingerprint. Letter case counts only in a template.
func layoutIdentity(layout string) string {
	if strings.ContainsAny(layout, "{*") {
		return layout
	}
	return strings.ToLower(layout)
}

// Work returns all that there is to list.
func (src Source) Work() lister.Work {
	if src.Named() {
		return lister.Named(src.Prefix)
	}
	return lister.Under(src.Prefix)
}

func (src Source) countSegments() int {
	depth := 0
	if !src.Named() {
		if depth = src.Pattern.Depth(); depth < 0 {
			return 0
		}
	}
	return strings.Count(src.Prefix, "/") + depth + 1
}

// Root returns the address of the listing prefix.
func (src Source) Root() string { return match.JoinURI(src.Bucket, src.Prefix) }

// Scope returns what package prune needs to know of the source.
func (src Source) Scope() prune.Scope {
	if src.Variant != nil {
		scope := src.Variant.Scope
		scope.Bucket = src.Bucket
		return scope
	}
	return prune.Scope{Bucket: src.Bucket, Prefix: keypath.Folder(src.Prefix), Pattern: src.Glob(), Segments: src.segments, Layout: src.Layout, RootDepth: src.rootDepth}
}

// readSources needs q.Plan, which is nil if it was faulty. A resource given twice counts once.
func (q *Question) readSources() error {
	d := q.Dataset
	if len(d.Resources)+len(d.Keys) == 0 {
		return errors.New("there is no resource to scan: give one such as s3://bucket/folder/**")
	}
	var errs []error
	seen := map[[3]string]bool{}
	add := func(src Source, err error) {
		if err == nil {
			err = checkPath(src)
		}
		if id := [3]string{src.Bucket, src.Prefix, src.Glob()}; err != nil {
			errs = append(errs, err)
		} else if !seen[id] {
			src.segments = src.countSegments()
			seen[id], q.Sources = true, append(q.Sources, src)
		}
	}
	for _, uri := range d.Resources {
		src, err := q.readResource(uri)
		src.scheme = schemeOf(uri)
		add(src, err)
	}
	for _, uri := range d.Keys {
		src, err := q.readKey(uri)
		src.scheme = schemeOf(uri)
		add(src, err)
	}
	if len(q.Sources) > 0 {
		errs = append(errs, q.checkStore())
	}
	for job := range len(q.Sources) {
		for _, src := range q.variantsOf(job) {
			add(src, nil)
		}
	}
	return errors.Join(errs...)
}

// InS3 reports whether the question is about S3.
func (q *Question) InS3() bool { return match.InS3(q.Sources[0].Bucket) }

// checkStore refuses a second scheme, and what only S3 has.
func (q *Question) checkStore() error {
	first := q.Sources[0]
	for _, src := range q.Sources {
		if src.scheme != first.scheme && (!q.InS3() || !match.InS3(src.Bucket)) {
			return fmt.Errorf("one scan has one scheme, and %q and %q differ: scan each by itself", first, src)
		}
	}
	if q.ListsVersions() && !q.InS3() {
		return fmt.Errorf("versions are listed in S3 alone, and %q is not there: leave out --versions and --as-of", first)
	}
	if first.Bucket == local.Bucket && q.Plan != nil && q.Plan.TestsFile("_file.storage_class") {
		return errors.New("a local file has no storage class: leave out the test of _file.storage_class")
	}
	return nil
}

func checkPath(src Source) error {
	if folder := keypath.Folder(src.Prefix); src.Bucket == local.Bucket {
		if clean := strings.TrimSuffix(path.Clean("/"+folder), "/") + "/"; clean != "/"+folder {
			return fmt.Errorf("%q has an empty folder, . or .. in its path: write it as %q", src, local.Bucket+match.Quote(clean+src.Prefix[len(folder):])+src.Glob())
		}
	}
	switch {
	case len(src.Prefix) > keypath.MaxKey:
		return fmt.Errorf("the path of %.80q... is longer than the %d bytes that a key can have", src, keypath.MaxKey)
	case !utf8.ValidString(src.Bucket) || !utf8.ValidString(src.Prefix):
		return fmt.Errorf("%q is not UTF-8, as every key is", src)
	}
	return nil
}

func (q *Question) readResource(uri string) (Source, error) {
	r, err := match.ParseResource(uri)
	if err != nil {
		return Source{}, err
	}
	src := Source{Resource: r}
	switch {
	case strings.ContainsAny(r.Bucket, "*?[{"):
		return src, fmt.Errorf("the bucket %.80q is a pattern, and only a path can be: name each bucket, as in s3://first/**,s3://second/**", r.Bucket)
	case q.Dataset.Layout != "" && (src.Named() || strings.HasSuffix(uri, "/")):
		return q.underLayout(src)
	case src.Named() && src.Prefix == keypath.Folder(src.Prefix):
		return src, q.namesNoObject(src)
	case src.Named():
		return q.exactly(src)
	}
	src.excludable = !r.Pattern.Finite()
	src.Layout = q.Plan != nil && q.Plan.NeedsRoot()
	src.Tree, src.reach = src.Layout, r.Pattern
	if q.Folders {
		src.Pattern, err = match.Parse(folderGlob(r.Pattern))
	}
	return src, err
}

func (q *Question) readKey(uri string) (Source, error) {
	bucket, key, err := match.SplitURI(uri)
	if err != nil {
		return Source{}, err
	}
	src := Source{Resource: match.Resource{Bucket: bucket, Prefix: key}}
	if key == "" {
		return src, q.namesNoObject(src)
	}
	return q.exactly(src)
}

func (q *Question) namesNoObject(src Source) error {
	if q.Folders {
		return fmt.Errorf("%q has no glob: for the folders in it, write %q", src, src.String()+"*")
	}
	return fmt.Errorf("%q names no object: for everything under it, write %q", src, src.String()+"**")
}

// exactly returns the source of the one object, or the one folder, that src names.
func (q *Question) exactly(src Source) (_ Source, err error) {
	if q.Folders {
		path := strings.TrimSuffix(src.Prefix, "/")
		src.Prefix = keypath.Folder(path)
		src.Pattern, err = match.Parse(match.Quote(path[len(src.Prefix):]) + "/")
	}
	return src, err
}

// folderGlob returns the glob for the folders, each with its slash, that p stands for.
func folderGlob(p *match.Pattern) string {
	segments := p.Segments()
	switch last := segments[len(segments)-1]; {
	case last == "":
		return p.String()
	case strings.Contains(last, "/,"), strings.Contains(last, "/}"): // some alternatives bring their own
		return p.String() + "{,/}"
	}
	return p.String() + "/"
}

// Segments returns the number of slash-separated parts in each key, or 0 if it varies.
func (src Source) Segments() int { return src.segments }
