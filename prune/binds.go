package prune

import (
	"cmp"
	"slices"

	"github.com/s3scan/s3scan/prune/internal/form"
)

// Binds returns the path keys that a template or a layout gives a folder with this name. Above are the folders
// before it, from the bucket's root on, and may be globs. Unless it is whole, the name only starts that of
// a folder or a file.
func (j *Judge) Binds(above []string, name string, whole bool) (parts []Partition) {
	w := &j.folders
	if w.route == nil {
		slot := len(above) - j.depth + len(w.template)
		if _, keyed := hiveKey(name, false); keyed && w.hive || !whole || j.depth < len(w.template) || slot < 0 || slot >= len(w.template) || w.template[slot].name == "" {
			return nil
		}
		return []Partition{partition(w.template[slot].name, name, false)}
	}
	anchor := w.anchor
	if anchor < 0 {
		anchor = slices.Index(above, awsLogs)
	}
	if anchor < 0 || anchor > len(above) {
		return nil
	}
	r := w.route
	for _, folder := range above[anchor:] {
		if len(r.children) == 0 {
			return nil
		}
		r = cmp.Or(r.child(folder), r.children[len(r.children)-1])
	}
	if r = cmp.Or(r.child(name), r.only()); r == nil {
		return nil
	}
	for i := range r.Pieces {
		p := &r.Pieces[i]
		n, fit := p.Take(name, whole)
		if fit != form.Fits {
			break
		}
		if p.Kind == form.Name && p.Key != "" {
			parts = append(parts, partition(p.Key, name[:n], w.iceberg))
		}
		name = name[n:]
	}
	return parts
}
