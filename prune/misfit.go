package prune

import (
	"fmt"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/form"
)

// noteMisfit is told of a name below l that does not fit r.
func (l *level) noteMisfit(r *route, name string) {
	if l.rest != never && r.Resembles(name, l.when != form.When{}) {
		l.misfit, l.stump = r, r.StopsShort(name)
	}
}

// Misfit reports whether a key is dropped for a date that the layout spells otherwise.
func (j *Judge) Misfit(key string) bool {
	j.enter(key)
	return j.objects.strict && j.at.misfit != nil
}

// MisfitBelow reports whether that is so of all in a folder. It is false of one whose name is only the start
// of a fitting one, since a lister asks about such folders, which are not there, before each seek.
func (j *Judge) MisfitBelow(folder string) bool {
	if !j.folders.strict {
		return false
	}
	l := j.folders.moveTo(strings.Clone(folder), j.depth)
	return l.misfit != nil && !l.stump
}

// DoubtMisfit makes the key of the last Misfit a [Plan.Doubt].
func (j *Judge) DoubtMisfit(key string) {
	if log := j.objects.log; !log.has("layout") {
		log.doubt("layout", fmt.Sprintf("[layout] %q would be left out, since %s", key, j.misfitText()))
	}
}

func (j *Judge) misfitText() string {
	return fmt.Sprintf("it does not fit the layout at %s: give a template that spells it, in which {M}, {d} and {H} are unpadded "+
		"and {MMM} is a month's name, or add an --exclude for it", j.at.misfit.Text)
}
