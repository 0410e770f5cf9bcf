package du

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
)

// A column reads one value of an object.
type column struct {
	needs pipeline.Fields
	name  string
	read  func(a *adder, o *pipeline.Object) (value string, null bool)
	// order lists the values, where their own order is not the one that people expect.
	order []string
	// perFile says that files in one folder and storage class can differ in it.
	perFile bool
}

var (
	ageNames = []string{"0-1d", "1-7d", "7-30d", "30-90d", "90-180d", "180-365d", "365d+"}
	ageEnds  = []time.Duration{1 * day, 7 * day, 30 * day, 90 * day, 180 * day, 365 * day}

	sizeNames = []string{"0B", "1B-1KiB", "1-128KiB", "128KiB-1MiB", "1-16MiB", "16-128MiB", "128MiB-1GiB", "1GiB+"}
	sizeEnds  = []int64{1, 1 << 10, minimumBilled, 1 << 20, 16 << 20, 128 << 20, 1 << 30}
)

const (
	day = 24 * time.Hour

	current, old, marker, upload = "current", "old", "marker", "upload"
)

var fileColumns = map[string]column{
	StorageClass:          {read: (*adder).storageClass, needs: pipeline.FieldStorageClass},
	"_file.storage_class": {read: (*adder).storageClass, needs: pipeline.FieldStorageClass}, // as filters call it
	Age:                   {read: (*adder).age, needs: pipeline.FieldModified, order: ageNames, perFile: true},
	Size:                  {read: (*adder).size, order: sizeNames, perFile: true},
	Extension:             {read: (*adder).extension, perFile: true},
	Kind:                  {read: (*adder).kind, order: []string{current, old, marker, upload}, perFile: true},
}

func (o Options) readers() []column {
	var columns []column
	for i, name := range o.columns() {
		c, ok := fileColumns[name]
		if i == 0 && o.Depth > 0 {
			c.read = (*adder).folder
		} else if !ok {
			c.read = func(a *adder, o *pipeline.Object) (string, bool) { return a.pathKey(o, name) }
		}
		c.name = name
		columns = append(columns, c)
	}
	return columns
}

func (a *adder) pathKey(o *pipeline.Object, name string) (string, bool) {
	for _, p := range o.Partitions {
		if p.Name == name {
			a.seen[name] = true
			return p.Value, p.Null
		}
	}
	return "", true
}

func (*adder) storageClass(o *pipeline.Object) (string, bool) {
	return o.StorageClass, o.StorageClass == ""
}

func (a *adder) kind(o *pipeline.Object) (string, bool) {
	switch v := o.Version; {
	case a.uploading:
		return upload, false
	case v != nil && v.DeleteMarker:
		return marker, false
	case v != nil && !v.Latest:
		return old, false
	}
	return current, false
}

// band returns the index of the band that holds v. Each holds its lower end.
func band[T cmp.Ordered](ends []T, v T) int {
	i, atEnd := slices.BinarySearch(ends, v)
	if atEnd {
		i++
	}
	return i
}

func (a *adder) age(o *pipeline.Object) (string, bool) {
	return ageNames[band(ageEnds, a.Now.Sub(o.Modified))], o.Modified.IsZero()
}

func (*adder) size(o *pipeline.Object) (string, bool) {
	return sizeNames[band(sizeEnds, o.Size)], false
}

var compressions = []string{"gz", "bz2", "xz", "zst", "lz4", "br", "snappy"}

// maxInner is the longest extension that is looked for before that of a compression: "parquet".
const maxInner = 7

func (*adder) extension(o *pipeline.Object) (string, bool) {
	name := strings.TrimLeft(o.Key[len(keypath.Folder(o.Key)):], ".")
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || dot == len(name)-1 {
		return "", true
	}
	if before := strings.LastIndexByte(name[:dot], '.'); before >= 0 && slices.Contains(compressions, name[dot+1:]) {
		// A date or a part's number there would give each file a type of its own.
		if inner := name[before+1 : dot]; inner != "" && len(inner) <= maxInner && only(inner, 'a', 'z') {
			dot = before
		}
	}
	return name[dot+1:], false
}

// folderOf returns the address of an object's folder, and the length of its bucket's.
func folderOf(o *pipeline.Object) (address string, bucket int) {
	folder := *o
	folder.Key, folder.Version = keypath.Folder(o.Key), nil
	address = folder.URI()
	return address, len(address) - len(folder.Key)
}

func (a *adder) folder(o *pipeline.Object) (string, bool) {
	uri, end := folderOf(o)
	if i := slices.IndexFunc(a.Roots, func(root string) bool { return strings.HasPrefix(uri, root) }); i >= 0 {
		end = max(end, len(a.Roots[i]))
	}
	for level := 0; level < a.Depth && end < len(uri); level++ {
		end += strings.IndexByte(uri[end:], '/') + 1
	}
	return uri[:end], false
}
