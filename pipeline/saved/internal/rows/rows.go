// Package rows says what the columns of a saved listing mean, whatever its format.
package rows

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

const (
	// PerPage is how many rows are passed on at once, as many as in a page from S3.
	PerPage = 1000
	// maxKey is S3's limit on a key, in bytes.
	maxKey = 1024
)

// A Column is the meaning of a column.
type Column int

// Those that can rule a row out come first, since such a row may lack the rest.
const (
	IsLatest Column = iota
	DeleteMarker
	Change
	URI
	versionURI // a URI in a list of versions
	Bucket
	Key
	Size
	Modified
	ETag
	StorageClass
	VersionID // this and the next two describe a version, and rule nothing out
	SaysLatest
	SaysMarker
	wasCurrent // only a list of one time has it
)

// columns is keyed by scan's names and S3 Inventory's, in lower case and without separators.
var columns = map[string]Column{
	"islatest": IsLatest, "deletemarker": DeleteMarker, "isdeletemarker": DeleteMarker, "change": Change,
	"uri": URI, "bucket": Bucket, "key": Key, "size": Size, "etag": ETag, "storageclass": StorageClass,
	"modified": Modified, "lastmodified": Modified, "lastmodifieddate": Modified, "versionid": VersionID, "wascurrent": wasCurrent,
}

var fields = [wasCurrent]pipeline.Fields{
	URI: pipeline.FieldBucket | pipeline.FieldKey, versionURI: pipeline.FieldBucket | pipeline.FieldKey,
	Bucket: pipeline.FieldBucket, Key: pipeline.FieldKey,
	Size: pipeline.FieldSize, Modified: pipeline.FieldModified, ETag: pipeline.FieldETag, StorageClass: pipeline.FieldStorageClass,
}

var separators = strings.NewReplacer("_", "", " ", "", "-", "")

// Named returns the column that a name stands for, whatever its case and separators.
func Named(name string) (Column, bool) {
	c, ok := columns[separators.Replace(strings.ToLower(strings.TrimSpace(name)))]
	return c, ok
}

// In returns which of some names is the column's, or -1.
func (c Column) In(names []string) int {
	return slices.IndexFunc(names, func(name string) bool { named, ok := Named(name); return ok && named == c })
}

// IsURI reports whether the column holds whole addresses.
func (c Column) IsURI() bool { return c == URI || c == versionURI }

// A Place is where a file has a column.
type Place struct {
	Column
	Index int
}

// A Layout is the columns of a file that matter, in the order of their constants.
type Layout []Place

// ErrVersions refuses a list in which old versions would pass for objects.
var ErrVersions = errors.New("it lists versions and does not say which are current: save it with is_latest, or without versions")

// Find returns the layout of a file whose columns have these names.
func Find(names []string) (Layout, error) {
	at := map[Column]int{}
	for i, name := range names {
		c, ok := Named(name)
		if first, twice := at[c]; ok && twice {
			return nil, fmt.Errorf("the columns %q and %q mean the same: keep one", names[first], name)
		} else if ok {
			at[c] = i
		}
	}
	has := func(c Column) bool { _, ok := at[c]; return ok }
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "record_type") }):
		return nil, errors.New("it is a journal of S3 Metadata, which holds events and not objects: export the inventory table")
	case has(VersionID) && !has(IsLatest):
		return nil, ErrVersions
	case has(Key) && (has(Bucket) || !has(URI)):
		delete(at, URI)
	case has(URI):
		delete(at, Bucket)
		delete(at, Key)
		if has(VersionID) {
			at[versionURI] = at[URI]
			delete(at, URI)
		}
	default:
		return nil, fmt.Errorf("it has no column named uri or key, only %.200q", strings.Join(names, ", "))
	}
	var layout Layout
	for c := range VersionID {
		if has(c) {
			layout = append(layout, Place{c, at[c]})
		}
	}
	if has(wasCurrent) {
		return layout.AsOf(names)
	}
	return layout, nil
}

// A Table is a part of a listing whose columns can be taken in another way, by a change of its layout.
type Table interface {
	Columns() (names []string, layout *Layout)
}

// Has reports whether a column is read.
func (l Layout) Has(c Column) bool {
	return slices.ContainsFunc(l, func(p Place) bool { return p.Column == c })
}

// AsOf returns the layout of a list of one time, in which each row is its key's object, be it the latest or not.
func (l Layout) AsOf(names []string) (Layout, error) {
	if !l.Has(IsLatest) {
		return l, nil
	}
	id := VersionID.In(names)
	if id < 0 {
		return nil, errors.New("it has no version_id, so its old versions would pass for the current objects: save it with that column")
	}
	return append(slices.Clone(l), Place{VersionID, id}).renamed(IsLatest, SaysLatest), nil
}

// Every returns the layout that gives old versions and delete markers too.
func (l Layout) Every() Layout {
	return slices.Clone(l).renamed(IsLatest, SaysLatest).renamed(DeleteMarker, SaysMarker)
}

func (l Layout) renamed(from, to Column) Layout {
	for i := range l {
		if l[i].Column == from {
			l[i].Column = to
		}
	}
	slices.SortFunc(l, func(a, b Place) int { return cmp.Compare(a.Column, b.Column) })
	return l
}

func versionOf(o *pipeline.Object) *pipeline.Version {
	if o.Version == nil {
		o.Version = &pipeline.Version{Newer: record.Unranked}
	}
	return o.Version
}

// Fields returns those that the columns give.
func (l Layout) Fields() (all pipeline.Fields) {
	for _, p := range l {
		all |= fields[p.Column]
	}
	return all
}

// For returns the columns that have to be read for some fields.
func (l Layout) For(wanted pipeline.Fields) Layout {
	return slices.DeleteFunc(slices.Clone(l), func(p Place) bool { return p.Column > Key && p.Column < VersionID && fields[p.Column]&wanted == 0 })
}

// Set puts the text of a cell into o. It reports whether the row can still be a current object,
// and not an old version, a delete marker or the news of a deletion.
func (c Column) Set(o *pipeline.Object, cell string) (current bool, err error) {
	switch c {
	case IsLatest, DeleteMarker:
		if cell == "" {
			return true, nil
		}
		set, err := strconv.ParseBool(cell)
		if err != nil {
			return false, fmt.Errorf("%.40q is neither true nor false", cell)
		}
		return set == (c == IsLatest), nil
	case SaysLatest:
		versionOf(o).Latest, err = IsLatest.Set(o, cell)
	case SaysMarker:
		current, err = DeleteMarker.Set(o, cell)
		versionOf(o).DeleteMarker = !current
	case VersionID:
		if versionOf(o).ID = cell; cell == "" {
			return false, errors.New(`the version's ID is empty: that of an object without one is the word null`)
		}
	case Change:
		return cell != "deleted", nil
	case versionURI:
		return URI.Set(o, WithoutVersion(cell))
	case URI:
		rest, ok := strings.CutPrefix(cell, "s3://")
		if !ok {
			scheme, after, _ := strings.Cut(cell, "://")
			rest, ok = after, strings.EqualFold(scheme, "s3") || strings.EqualFold(scheme, "s3a") || strings.EqualFold(scheme, "s3n")
			if bucket, key, err := match.SplitURI(cell); !ok && err == nil {
				o.Bucket, o.Key = bucket, key
				return true, checkKey(key)
			}
		}
		if o.Bucket, o.Key = match.SplitPath(rest); !ok || o.Bucket == "" || o.Key == "" {
			return false, fmt.Errorf("%.80q is not an address such as s3://bucket/key", cell)
		}
		return true, cmp.Or(checkBucket(o.Bucket), checkKey(o.Key))
	case Bucket:
		o.Bucket = cell
		return true, checkBucket(cell)
	case Key:
		o.Key = cell
		return true, checkKey(cell)
	case Size:
		if o.Size, err = parseSize(strings.TrimSpace(cell)); err != nil || o.Size < 0 {
			return false, fmt.Errorf("the size %.40q is not a whole number of bytes, such as 1048576", cell)
		}
	case Modified:
		o.Modified, err = parseTime(strings.TrimSpace(cell))
	case ETag:
		o.ETag = strings.Trim(cell, `" `)
	case StorageClass:
		o.StorageClass = strings.TrimSpace(cell)
	default:
	}
	return true, err
}

// grouped matches thousands. One dot, or one comma before 000, could be a decimal point.
var grouped = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+|(\.\d{3}){2,}|([ '’\x{a0}\x{202f}]\d{3})+)$`)

func parseSize(cell string) (int64, error) {
	size, err := strconv.ParseInt(strings.TrimSuffix(cell, ".0"), 10, 64) // a data frame writes 12.0 once its column has had a gap
	if err == nil || !grouped.MatchString(cell) || len(cell) < len("1,000,000") && strings.HasSuffix(cell, ",000") {
		return size, err
	}
	return strconv.ParseInt(strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }), ""), 10, 64)
}

// WithoutVersion returns an address less the version that a scan has put at its end.
func WithoutVersion(address string) string {
	if i := strings.LastIndexByte(address, '?'); i >= 0 && strings.HasPrefix(address[i:], "?versionId=") {
		return address[:i]
	}
	return address
}

// checkBucket refuses what no server takes for a name, since such a row would match nothing, unseen.
func checkBucket(name string) error {
	if name == "" {
		return errors.New("the bucket is empty")
	}
	for _, c := range []byte(name) {
		if c <= ' ' || c > '~' {
			return fmt.Errorf("%+.80q is not a bucket's name, such as my-logs", name)
		}
	}
	return nil
}

func checkKey(key string) error {
	if key == "" || len(key) > maxKey {
		return fmt.Errorf("the key has %d bytes, and S3's have 1 to %d", len(key), maxKey)
	}
	return nil
}

// timeLayouts are RFC 3339 and what databases and spreadsheets make of it. A time with no zone is in UTC.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02T15:04:05",
	"2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05 UTC", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04", "2006/1/2 15:04:05", "2006/1/2 15:04", "2.1.2006 15:04:05", "2.1.2006 15:04",
}

// parseTime gives the zero time for no text, which is what a folder has.
func parseTime(cell string) (time.Time, error) {
	if cell == "" {
		return time.Time{}, nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, cell); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("the time %.40q is not one such as 2024-03-15T10:00:00Z", cell)
}
