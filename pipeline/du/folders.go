package du

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
)

const (
	maxFolders = 20_000
	maxLevels  = 24
	forgetBits = 1 << 25
)

// A folder is all that lies below an address.
type folder struct {
	Usage
	address string
	atLeast bool // it may have been forgotten once, and some objects with it
	parent  *folder
	kids    []*folder // the largest first; set by tree
}

// largestFirst puts a folder before those in it.
func largestFirst(a, b *folder) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.address, b.address))
}

// A forest adds up folders in bounded memory, in whatever order their objects come. When it is full it
// forgets the smaller half, whose objects still count in the folders above them.
type forest struct {
	top       folder
	known     map[string]*folder
	forgotten []byte // a bit for each hash of an address
}

func (f *forest) add(objects []pipeline.Object) {
	var in *folder
	for i := range objects {
		o := &objects[i]
		if i == 0 || o.Bucket != objects[i-1].Bucket || keypath.Folder(o.Key) != keypath.Folder(objects[i-1].Key) {
			in = f.enter(folderOf(o))
		}
		for above := in; above != nil; above = above.parent {
			above.Objects, above.Bytes = above.Objects+1, above.Bytes+o.Size
		}
	}
}

// enter returns the folder of an address, whose first so many bytes are its bucket's.
func (f *forest) enter(address string, end int) *folder {
	if len(f.known) >= maxFolders {
		f.forget()
	}
	in := &f.top
	for range maxLevels {
		next := f.known[address[:end]]
		if next == nil {
			next = &folder{address: address[:end], parent: in}
			at, bit := slot(next.address)
			next.atLeast = f.forgotten != nil && f.forgotten[at]&bit != 0
			f.known[next.address] = next
		}
		if in = next; end == len(address) {
			break
		}
		end += strings.IndexByte(address[end:], '/') + 1
	}
	return in
}

func slot(address string) (at uint64, bit byte) {
	hash := xxhash.Sum64String(address) % forgetBits
	return hash / 8, 1 << (hash % 8)
}

func (f *forest) forget() {
	if f.forgotten == nil {
		f.forgotten = make([]byte, forgetBits/8)
	}
	for _, small := range slices.SortedFunc(maps.Values(f.known), largestFirst)[maxFolders/2:] {
		at, bit := slot(small.address)
		f.forgotten[at] |= bit
		delete(f.known, small.address)
	}
}

// tree ends the adding, and returns the deepest folder that holds everything.
func (f *forest) tree() *folder {
	for _, one := range slices.SortedFunc(maps.Values(f.known), largestFirst) {
		one.parent.kids = append(one.parent.kids, one)
	}
	return f.top.fork()
}

// fork goes down through the folders that hold nothing but one other.
func (f *folder) fork() *folder {
	for len(f.kids) == 1 && f.kids[0].Objects == f.Objects {
		f = f.kids[0]
	}
	return f
}

// largest returns up to n of the folders in f, and then one with no address for all else in it.
func (f *folder) largest(n int) (list []*folder) {
	rest := &folder{Usage: f.Usage}
	for _, kid := range f.kids[:min(n, len(f.kids))] {
		list, rest.Objects, rest.Bytes = append(list, kid.fork()), rest.Objects-kid.Objects, rest.Bytes-kid.Bytes
		rest.atLeast = rest.atLeast || kid.atLeast || f.atLeast
	}
	if rest.Objects > 0 {
		list = append(list, rest)
	}
	return list
}

// name returns what f's address adds to that of a folder above it.
func (f *folder) name(above *folder) string {
	if f.address == "" {
		return "all else"
	}
	return f.address[len(above.address):]
}

// sign goes before a figure that is not exact.
func (f *folder) sign() string {
	switch {
	case !f.atLeast:
		return ""
	case f.address == "": // it has what the others lack
		return "≈ "
	}
	return "≥ "
}
