package infer

import (
	"path"
	"slices"
	"strings"
)

// So many folders are the values of a key: if their names are of one class, if most hold one type of file, and in any case.
const numberedFolders, likeFolders, countlessFolders = 3, 12, 64

// A branch is a folder, and the keys below it.
type branch struct {
	name string
	keys []string
}

func filesOf(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == folderOf(key) })
}

// plain makes datasets of keys that have no time. A folder is one as a whole, unless it is the first
// that branches, or has another dataset in it. It reports whether the folder was cut up.
func (f *finder) plain(folder string, keys []string, top bool) (divided bool) {
	var loose []string
	var branches []branch
	for _, key := range keys {
		switch name, _, below := strings.Cut(key[len(folder):], "/"); {
		case key == folder:
		case !below:
			loose = append(loose, key)
		case len(branches) == 0 || branches[len(branches)-1].name != name:
			branches = append(branches, branch{name, []string{key}})
		default:
			branches[len(branches)-1].keys = append(branches[len(branches)-1].keys, key)
		}
	}
	var whole []branch
	for _, like := range groups(branches, classifier(branches)) {
		if len(like) >= numberedFolders {
			d, names := Dataset{Root: folder}, []string{}
			for _, b := range like {
				d.Keys, names = append(d.Keys, filesOf(b.keys)...), append(names, b.name)
			}
			d.Layout = keyNames{}.placeholder(names, path.Base(folder)) + "/"
			f.keep(d)
			continue
		}
		for _, b := range like {
			if !f.plain(folder+b.name+"/", b.keys, top && len(branches) == 1) {
				whole = append(whole, b)
			}
		}
	}
	holdsOther := slices.ContainsFunc(f.found, func(d Dataset) bool { return strings.HasPrefix(d.Root, folder) })
	if (!top || len(branches) == 0) && folder != f.root && !holdsOther {
		return false
	}
	for _, b := range whole {
		f.keep(Dataset{Root: folder + b.name + "/", Keys: filesOf(b.keys)})
	}
	f.keep(Dataset{Root: folder, Loose: len(branches) > 0 || holdsOther, Keys: loose})
	return true
}

func (f *finder) keep(d Dataset) {
	if len(d.Keys) > 0 {
		f.found = append(f.found, d)
	}
}

// classifier returns a label that is the same for the folders that are the values of one key.
func classifier(branches []branch) func(branch) string {
	class := func(b branch) string { return Class(b.name) }
	classes := groups(branches, class)
	var words []branch
	for _, like := range classes {
		if len(like) < numberedFolders {
			words = append(words, like...)
		}
	}
	types, entered, most := map[string]int{}, 0, 0
	for _, b := range words {
		if files := filesOf(b.keys); len(files) > 0 {
			t := Type(files[0])
			types[t]++
			entered, most = entered+1, max(most, types[t])
		}
	}
	if len(words) >= countlessFolders || len(words) >= likeFolders && 4*most > 3*entered || len(classes) >= likeFolders+len(words) {
		return func(branch) string { return "" }
	}
	return class
}
