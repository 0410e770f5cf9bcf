package prune

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/form"
)

// A placement says where in a key a layout's templates begin.
type placement struct {
	anchor int // how many folders lie above them
	route  *route
	at     *route // where in the route the scope's prefix leads
}

// Pattern returns the glob for the layout's files, relative to root, which is empty or ends in a
// slash. Root may reach into the layout, as AWSLogs/123456789012/ does. With no layout it returns "".
func (p *Plan) Pattern(root string) string {
	if p.layout == nil {
		return ""
	}
	if p.layout.glob != "" {
		return p.layout.glob
	}
	return p.layout.locate(root).at.pattern()
}

// FormerPattern returns the narrower Pattern that earlier releases had, and their stored files go by, or "".
func (p *Plan) FormerPattern() string {
	if p.layout == nil {
		return ""
	}
	return p.layout.former
}

// NeedsRoot reports whether the plan has a layout that can be read only from its root, so that
// every [Scope] must have Layout set. Others are recognised wherever they are in a key.
func (p *Plan) NeedsRoot() bool {
	return p.layout != nil && !p.layout.inAWSLogs() && p.layout.path == ""
}

// inAWSLogs reports whether the folder AWSLogs shows where the layout begins.
func (l *layout) inAWSLogs() bool { return l.name != "" && l.forms[0][0].Text == awsLogs }

func (l *layout) locate(root string) placement {
	if at, ok := l.within(root, func(folder string) bool { return folder == awsLogs && l.inAWSLogs() }); ok {
		return at
	}
	return placement{strings.Count(root, "/"), l.route, l.route}
}

// within looks for a folder of root that starts the layout, and below which the rest of root fits.
func (l *layout) within(root string, starts func(folder string) bool) (placement, bool) {
	folders := strings.Split(root, "/")
	folders = folders[:len(folders)-1]
	for anchor, folder := range folders {
		if !starts(folder) {
			continue
		}
		at := l.route
		for i := anchor; i < len(folders) && at != nil && !at.deep; i++ {
			at = at.child(folders[i])
		}
		if at != nil {
			return placement{anchor, l.route, at}, true
		}
	}
	return placement{}, false
}

// A Variant is one more place where a root's tree may be, besides the one that [Plan.Pattern] gives.
type Variant struct {
	// Scope is for [Plan.NewJudge]. Its Pattern is the glob for the files below its Prefix.
	Scope Scope
	// Reach, if not empty, starts all of its keys, and lies where rights to the usual place may
	// not reach.
	Reach string
}

// accountDigits is the length of an AWS account's ID.
const accountDigits = 12

// Variants returns the other ways to read root, as it was typed: as a folder that is already inside
// the tree, as the start of a name, and as the bucket in which Control Tower keeps the tree.
func (p *Plan) Variants(root string) (variants []Variant) {
	l := p.layout
	if l == nil || l.glob != "" {
		return nil
	}
	add := func(prefix, reach string, at placement) {
		variants = append(variants, Variant{Scope{Prefix: prefix, Pattern: at.at.pattern(), Layout: true, variant: &at}, reach})
	}
	if root == "" && l.controlTower {
		organization, _ := form.Parse("o-{organization}/")
		forms := make([][]form.Segment, len(l.forms))
		for i, f := range l.forms {
			forms[i] = slices.Concat(organization, f)
		}
		r := newRoute(l.deep, forms...)
		add("", "o-", placement{0, r, r})
	}
	if l.inAWSLogs() {
		return variants
	}
	folder := root[:strings.LastIndexByte(root, '/')+1]
	if stem := root[len(folder):]; stem != "" {
		for _, f := range l.forms {
			if f = l.glued(stem, f); f != nil {
				r := newRoute(l.deep, f)
				add(folder, root, placement{strings.Count(folder, "/"), r, r})
			}
		}
		folder = root + "/"
	}
	if at, ok := l.within(folder, l.surelyStarts); ok {
		add(folder, "", at)
	}
	return variants
}

// surelyStarts reports whether a folder is the year or the account that starts a built-in layout.
func (l *layout) surelyStarts(folder string) bool {
	first := l.route.child(folder)
	if l.name == "" || first == nil {
		return false
	}
	if p := &first.Pieces[0]; p.Kind == form.Time {
		_, ok := form.When{}.With(p, folder)
		return ok
	}
	return len(folder) == accountDigits && form.Numeric(folder)
}

// glued returns the template with stem before it, or nil if it would then fit any folder whose
// name starts with stem.
func (l *layout) glued(stem string, segments []form.Segment) []form.Segment {
	if len(segments) == 0 || len(segments[0].Pieces) == 0 {
		return nil
	}
	first := segments[0]
	first.Text, first.Pieces = stem+first.Text, slices.Concat([]form.Piece{{Text: stem}}, first.Pieces)
	if p := &first.Pieces[1]; p.Kind == form.Name {
		if l.name == "" || p.Key != "account" {
			return nil
		}
		p.Width = accountDigits
	}
	return slices.Concat([]form.Segment{first}, segments[1:])
}
