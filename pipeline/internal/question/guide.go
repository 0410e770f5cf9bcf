package question

import (
	"fmt"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/prune"
)

// A guide tells the lister what the glob, the exclusions and the filter of one source rule out. It
// holds no matcher of its own, so a job costs nothing before it starts or long after it has ended.
type guide struct {
	*Guides
	job int
}

// Guides are those of one pass, and share their matchers. Mostly one goroutine asks them all.
type Guides struct {
	q     *Question
	clues *Clues

	mu         sync.Mutex
	globs      globs
	judges     cache[int, *prune.Judge]
	links      int // that were not followed
	exclusions *match.Matcher
	typed      *match.Matcher // those of them that are no defaults
	spelled    cache[*spelling, spelled]
	wide       *Guides // nil if nothing is asked for beyond the bounds
}

// NewGuides returns guides that note in clues what they rule out.
func (q *Question) NewGuides(clues *Clues) *Guides {
	gs := &Guides{q: q, clues: clues, exclusions: match.NewMatcher(q.Exclusions...), typed: match.NewMatcher(q.Exclusions[q.defaults:]...)}
	if q.wide != nil {
		gs.wide = q.wide.NewGuides(&Clues{})
	}
	return gs
}

// An adviser is a guide with what it needs for one question.
type adviser struct {
	*guide
	prefix     string
	glob       *match.Matcher
	exclusions *match.Matcher // nil if no folder is skipped for them
	judge      *prune.Judge
}

// Job returns a share as a lister takes it.
func (gs *Guides) Job(share record.Share) lister.Job {
	src := &gs.q.Sources[share.Job]
	job := lister.Job{Bucket: src.Bucket, Root: src.Prefix, Work: share.Work, Folders: gs.q.Folders, Versions: gs.q.ListsVersions(), Restores: gs.q.TestsRestored()}
	if !src.Named() {
		job.Unfollowed = func(key string) { gs.doubtLink(src, key) }
		job.Wants = func(key string) bool {
			d, err := gs.q.ExplainKey(match.JoinURI(src.Bucket, key))
			return err != nil || d.Kept
		}
		if job.Guide = (&guide{gs, share.Job}); gs.wide != nil {
			job.Guide = alsoGuide{gs.q, src.Bucket, job.Guide, &guide{gs.wide, share.Job}}
		}
	}
	return job
}

// mostLinks is how many links a pass names.
const mostLinks = 20

// doubtLink passes over one that the user has excluded by its name.
func (gs *Guides) doubtLink(src *Source, key string) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if path, ok := strings.CutPrefix(key, src.Prefix); ok && src.excludable && gs.typed.Match(path) >= 0 {
		return
	}
	if gs.links++; gs.links > mostLinks {
		gs.clues.Doubt("more links are not followed")
		return
	}
	gs.clues.Doubt(fmt.Sprintf("the link %q is not followed, and could lead to files that are asked for: scan it as a resource of its own, or exclude it", match.JoinURI(src.Bucket, key+"/")))
}

// Below implements [lister.Guide].
func (g *guide) Below(prefix string) lister.Outlook {
	g.mu.Lock()
	defer g.mu.Unlock()
	q, src := g.q, &g.q.Sources[g.job]
	a := adviser{guide: g, prefix: src.Prefix, glob: g.globs.of(src)}
	a.judge = g.judges.get(g.job, func() *prune.Judge { return q.Plan.NewJudge(src.Scope()) })
	if src.excludable && len(q.Exclusions) > 0 && !q.listsExcluded {
		if a.exclusions = g.exclusions; q.spellings[src.Glob()] != nil {
			sp := q.spellings[src.Glob()]
			a.exclusions = g.spelled.get(sp, sp.matchers).rest
		}
	}
	outlook := a.below(prefix)
	if outlook.Verdict == lister.Dead && strings.HasPrefix(prefix, src.Prefix) {
		g.clues.seeFolder(src, prefix)
	}
	return outlook
}

var dead = lister.Outlook{Verdict: lister.Dead}

func (g *adviser) below(prefix string) lister.Outlook {
	if !strings.HasPrefix(prefix, g.prefix) {
		if strings.HasPrefix(g.prefix, prefix) {
			return lister.Outlook{Verdict: lister.Mixed, Next: []string{g.prefix}}
		}
		return dead
	}
	verdict, endings, byFilter := g.judgePrefix(prefix)
	if verdict == lister.Dead && g.misfits(prefix) {
		verdict = lister.Open
	}
	if verdict != lister.Mixed {
		return lister.Outlook{Verdict: verdict}
	}
	if len(endings)+len(byFilter.Next) == 0 {
		return lister.Outlook{Verdict: verdict, Separator: byFilter.Separator}
	}
	both := intersect(extend(prefix, endings), byFilter.Next)
	next := make([]string, 0, len(both))
	for _, longer := range both {
		if verdict, _, _ := g.judgePrefix(longer); verdict != lister.Dead {
			next = append(next, longer)
		}
	}
	if len(next) == 0 {
		return dead
	}
	return lister.Outlook{Verdict: lister.Mixed, Next: next}
}

// judgePrefix returns the joint verdict, how the glob can go on, and how the filter
// can. Exclusions never make a verdict Mixed: their folders are too rare to walk for.
func (g *adviser) judgePrefix(prefix string) (verdict lister.Verdict, endings []string, byFilter prune.Outlook) {
	path := prefix[len(g.prefix):]
	byGlob, endings := g.glob.Below(path)
	if byGlob == match.Dead {
		if strings.HasSuffix(path, "/") {
			g.clues.UnmatchedFolder.note(g.job, prefix)
		}
		return lister.Dead, nil, byFilter
	}
	if g.exclusions != nil {
		if entry := g.exclusions.Covers(path); entry >= 0 {
			g.clues.ExcludedFolder.note(g.job, prefix)
			return lister.Dead, nil, byFilter
		}
	}
	switch byFilter = g.judge.Below(prefix); {
	case byFilter.Verdict == prune.Dead:
		g.clues.PrunedFolder.note(g.job, prefix)
		return lister.Dead, nil, byFilter
	case byGlob == match.Exact:
		return lister.Exact, nil, byFilter
	case byGlob == match.Open && byFilter.Verdict == prune.Open && len(byFilter.Next) == 0:
		return lister.Open, nil, byFilter
	default:
		return lister.Mixed, endings, byFilter
	}
}

// extend returns prefix with each of the endings, all cut from one string.
func extend(prefix string, endings []string) []string {
	size := len(prefix) * len(endings)
	for _, ending := range endings {
		size += len(ending)
	}
	var text strings.Builder
	text.Grow(size)
	longer := make([]string, len(endings))
	for i, ending := range endings {
		from := text.Len()
		text.WriteString(prefix)
		text.WriteString(ending)
		longer[i] = text.String()[from:]
	}
	return longer
}

// intersect returns the prefixes that start the keys that start with one of a and one of b. All
// three are sorted and prefix-free. An empty a or b allows every key.
func intersect(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	var both []string
	for len(a) > 0 && len(b) > 0 {
		if a[0] < b[0] {
			a, b = b, a
		}
		if strings.HasPrefix(a[0], b[0]) {
			both, a = append(both, a[0]), a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
