package plan

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// sizes is what flat pages have shown about how big folders are, by depth. Big folders that the
// guide may prune are walked; small ones are cheaper listed flat, many to a page.
//
// A walk shows nothing of sizes, so now and then a folder is listed flat as a scout, and each
// report buys credit for more folders to be entered on the strength of it.
type sizes []*size

type size struct {
	pages   float64 // of one folder; zero if unknown
	credit  int
	scouts  int // that have not yet reported
	entered int
}

func (z *sizes) at(depth int) *size {
	for len(*z) <= depth {
		*z = append(*z, &size{credit: firstCredit})
	}
	return (*z)[depth]
}

func (z *sizes) big(depth int) bool { return z.at(depth).pages >= walkedFolder }

func (z *sizes) known() bool {
	return slices.ContainsFunc(*z, func(s *size) bool { return s.pages > 0 })
}

// measure learns from a flat page of t, which may be the first of its prefix. Any other page that
// crosses an edge or two shows only the ends of folders, and not how large they are.
func (p *Planner) measure(t *task, reply store.Reply, first bool) {
	entries, prefix, truncated := reply.Entries, t.Range().Prefix, reply.Token != ""
	if len(entries) == 0 || p.pageSize == 0 {
		return
	}
	deepest := max(keys.Depth(entries[0].Key), keys.Depth(entries[len(entries)-1].Key))
	// partings[d] counts the neighbours whose paths part after d folders.
	partings := make([]int, deepest+1)
	for i := 1; i < len(entries); i++ {
		partings[min(deepest, keys.Depth(entries[i].Key[:reply.Shared[i]]))]++
	}
	shallowest := keys.Depth(prefix)
	if prefix != "" && !strings.HasSuffix(prefix, "/") && !truncated {
		shallowest++ // it saw only a part of the folder that it is in
	}
	edges := 0
	for depth := range partings {
		if depth >= shallowest && (first || edges > 2 || edges == 0 && truncated) {
			pages := float64(len(entries)) / float64(p.pageSize) / float64(edges+1)
			if truncated {
				if pages = bigFolder; edges > 0 {
					pages = 1 / float64(edges)
				}
			}
			p.sizes.at(depth).add(pages, t.scout > 0)
		}
		edges += partings[depth]
	}
	p.reported(t)
}

func (z *size) add(pages float64, scouted bool) {
	if z.pages == 0 || pages < z.pages/freak {
		z.pages = pages
	}
	z.pages = (z.pages + pages) / 2
	if scouted {
		z.credit = max(z.credit, 0) + scoutCredit
	}
}

// reported ends t's duty as a scout.
func (p *Planner) reported(t *task) {
	if t.scout > 0 {
		p.sizes.at(t.scout).scouts--
		t.scout, t.scouted = 0, true
	}
}

// scout lists a folder flat. If the guide has leads in it, it begins at those, and the page is not wasted.
func (p *Planner) scout(t *cover.Task, o origin, folder string) {
	o.scout = keys.Depth(folder)
	if len(t.Outlook().Next) > 1 && p.Server.State() == trust.ByteOrder && p.sizes.big(o.scout) {
		for _, part := range p.Cover.Divide(t, 1) {
			p.sizes.at(o.scout).scouts++
			p.flat(part, o)
		}
		return
	}
	p.sizes.at(o.scout).scouts++
	p.start(t, o, cover.Method{Prefix: strings.Clone(folder)})
}
