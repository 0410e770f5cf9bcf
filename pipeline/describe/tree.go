package describe

import (
	"maps"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
)

// A folder is what has been seen of one.
type folder struct {
	path    string
	files   map[string]int64 // sizes, by key
	folders map[string]*folder

	listed bool // all its own entries are known
	whole  bool // and so is all below it, or it is of no interest
	denied bool
	asked  bool
	next   *lister.Peek // goes on from its last page
	// expected is how many entries it is thought to have, if it is not listed and there is a way to tell.
	expected float64
	dated    bool // its last page ended in a name with a time
	seeks    *seeker

	shape string // the same for folders that are expected to hold the like
	pick  int    // if it is one of the few of its shape that are entered first, which: from 1
	sums  sums
}

func newFolder(path string) *folder {
	return &folder{path: path, files: map[string]int64{}, folders: map[string]*folder{}}
}

func (f *folder) entered() bool { return f.listed || len(f.files)+len(f.folders) > 0 }

// scale returns how many entries are expected for each that is known, or 0.
func (f *folder) scale() float64 {
	if f.expected == 0 {
		return 0
	}
	return max(1, f.expected/float64(len(f.files)+len(f.folders)))
}

func (f *folder) name() string {
	path := strings.TrimSuffix(f.path, "/")
	return path[strings.LastIndexByte(path, '/')+1:]
}

func (f *folder) children() []*folder {
	return slices.SortedFunc(maps.Values(f.folders), func(a, b *folder) int { return strings.Compare(a.path, b.path) })
}

// add files an object or a folder, and calls passed with each folder on the way.
func (f *folder) add(o lister.Object, passed func(*folder)) {
	for {
		name, _, below := strings.Cut(o.Key[len(f.path):], "/")
		if !below {
			if name != "" {
				f.files[o.Key] = o.Size
			}
			return
		}
		if f.folders[name] == nil {
			f.folders[name] = newFolder(o.Key[:len(f.path)+len(name)+1])
		}
		f = f.folders[name]
		passed(f)
	}
}

// each visits the folder and all below it, the innermost first.
func (f *folder) each(visit func(*folder)) {
	for _, child := range f.children() {
		child.each(visit)
	}
	visit(f)
}

// keys returns those of the files, and of the folders of which only the name is known, in order.
func (f *folder) keys() (keys []string) {
	f.each(func(sub *folder) {
		if keys = slices.AppendSeq(keys, maps.Keys(sub.files)); !sub.entered() && sub != f {
			keys = append(keys, sub.path)
		}
	})
	slices.Sort(keys)
	return keys
}
