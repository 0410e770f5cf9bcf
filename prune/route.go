package prune

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/form"
)

// A route is one segment in the tree of a layout's templates. A name takes the first child that it fits.
type route struct {
	form.Segment
	children []*route
	ends     bool     // a template ends here
	deep     bool     // and all that follows is selected, not only the files of this folder
	keys     []string // that this segment and those below supply
	timed    bool     // a segment below has a part of a time
}

func newRoute(deep bool, templates ...[]form.Segment) *route {
	root := &route{}
	for _, segments := range templates {
		r, path := root, []*route{root}
		for _, s := range segments {
			i := slices.IndexFunc(r.children, func(c *route) bool { return c.Text == s.Text && c.Open == s.Open })
			if i < 0 {
				i, r.children = len(r.children), append(r.children, &route{Segment: s})
			}
			r = r.children[i]
			for _, above := range path {
				above.timed = above.timed || r.timeFrom(0)
			}
			path = append(path, r)
			for _, a := range path {
				for _, p := range r.Pieces {
					if p.Key != "" {
						a.keys = append(a.keys, p.Key)
					}
				}
			}
		}
		r.ends, r.deep = true, deep
	}
	return root
}

// timeFrom reports whether a part of a time is among the pieces from the ith on.
func (r *route) timeFrom(i int) bool {
	return slices.ContainsFunc(r.Pieces[i:], func(p form.Piece) bool { return p.Kind == form.Time })
}

// child returns the route of a folder below r, or nil.
func (r *route) child(folder string) *route {
	if r.Open && !r.deep {
		return nil
	}
	for _, c := range r.choices(folder) {
		if _, ok := c.Fit(folder); ok && (!c.Open || c.deep) {
			return c
		}
	}
	return nil
}

// choices returns the children that a name which starts so may take. Where dated files lie beside
// other things, the names that start with a year and the text after it are theirs alone, which is
// what lets a scan seek among them. So are those with the character that ends their first name.
func (r *route) choices(start string) []*route {
	if files := r.files(); files != nil && files.Pieces[0].Stop != "" && strings.Contains(start, files.Pieces[0].Stop) {
		return r.children[:1]
	} else if files != nil && r.ends {
		year, after := &files.Pieces[0], &files.Pieces[1]
		if n, fit := year.Take(start, true); fit == form.Fits && strings.HasPrefix(start[n:], after.Text) {
			if _, ok := (form.When{}).With(year, start[:n]); ok {
				return r.children[:1]
			}
		}
	}
	return r.children
}

// files returns the child that reads the names of files, or nil. It comes first.
func (r *route) files() *route {
	if r == nil || len(r.children) == 0 || !r.children[0].Open {
		return nil
	}
	return r.children[0]
}

// only returns what must come below r, or nil if there is a choice.
func (r *route) only() *route {
	if r.ends || len(r.children) != 1 {
		return nil
	}
	return r.children[0]
}

// forms returns the segments of each template below r. It leaves out one that only reads the
// names of files which are selected anyway.
func (r *route) forms() (forms [][]*route) {
	if r.ends {
		forms = append(forms, nil)
	}
	for _, c := range r.children {
		for _, rest := range c.forms() {
			if !c.Open || !r.ends {
				forms = append(forms, append([]*route{c}, rest...))
			}
		}
	}
	return forms
}

// depth returns how many folders lie between r and the files, or -1 if that varies.
func (r *route) depth() int {
	depth := -1
	for i, f := range r.forms() {
		last, n := r, len(f)
		if n > 0 {
			last = f[n-1]
		}
		if last.Open {
			n--
		}
		if last.deep || i > 0 && n != depth {
			return -1
		}
		depth = n
	}
	return depth
}

// pattern returns one glob for the files below r, with the part where the forms differ in braces.
func (r *route) pattern() string {
	var head, tail string
	for ; r.only() != nil; r = r.only() {
		head += r.only().Glob() + "/"
	}
	forms := r.forms()
	switch {
	case r.Open && r.deep:
		return head + "**"
	case r.Open:
		return strings.TrimSuffix(head, "/")
	case r.deep:
		return head + "**/*"
	case len(forms) == 1:
		return head + "*"
	}
	differs := func(f []*route) bool {
		return len(f) == 0 || f[len(f)-1].Glob() != forms[0][len(forms[0])-1].Glob()
	}
	for !slices.ContainsFunc(forms, differs) {
		tail = forms[0][len(forms[0])-1].Glob() + "/" + tail
		for i, f := range forms {
			forms[i] = f[:len(f)-1]
		}
	}
	choices := make([]string, len(forms))
	for i, f := range forms {
		for _, step := range f {
			choices[i] += step.Glob() + "/"
		}
	}
	return head + "{" + strings.Join(choices, ",") + "}" + tail + "*"
}
