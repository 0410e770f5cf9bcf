package form

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

var (
	// lookalikes holds how other tools write the parts of a time, in lower case.
	lookalikes = map[string]string{
		"yyyy": "yyyy", "yyy": "yyyy", "yy": "yyyy", "y": "yyyy", "uuuu": "yyyy", "mm": "MM", "m": "M", "mmm": "MMM", "mmmm": "MMMM", "dd": "dd", "d": "d", "ddd": "DDD",
		"hh": "HH", "h": "H", "hh24": "HH", "mi": "mm", "ss": "ss", "ww": "ww", "qq": "Q", "epoch_seconds": "epoch_second", "epoch_ms": "epoch_millis", "epoch_milli": "epoch_millis",
	}
	// unitWords are good names for path keys too.
	unitWords = map[string]string{
		"year": "yyyy", "quarter": "Q", "q": "Q", "month": "MM", "mon": "MMM", "week": "ww", "day": "dd", "date": "dd", "dt": "dd", "doy": "DDD",
		"hour": "HH", "hr": "HH", "minute": "mm", "min": "mm", "epoch": "epoch_second",
	}

	percentField  = regexp.MustCompile(`%([YymHMSjV]|[dbB]([^0-9A-Fa-f]|$))`) // and no escape, such as %d0
	percentFields = map[byte]string{'Y': "yyyy", 'y': "yyyy", 'm': "MM", 'd': "dd", 'H': "HH", 'M': "mm", 'S': "ss", 'j': "DDD", 'V': "ww", 'b': "MMM", 'B': "MMMM"}
)

// Lookalikes says, by its key, how to write each name that was likely meant as a part of a time. The word for
// a unit is one only if the time is tested and stops short of it, as in {yyyy}/{MM}/{day}/.
func Lookalikes(segments []Segment, tested bool) (keys, problems []string) {
	var finest timeline.Unit
	for _, p := range pieces(segments, Time) {
		if finest = max(finest, p.Unit()); p.Counts() {
			finest = timeline.Second
		}
	}
	for _, p := range pieces(segments, Name) {
		if key := strings.ToLower(p.Key); lookalikes[key] != "" || tested && finest > 0 && fields[unitWords[key]].unit > finest {
			keys, problems = append(keys, p.Key), append(problems, p.lookalike())
		}
	}
	return keys, problems
}

// lookalike says how to write the part of a time that p's name suggests, if it suggests one.
func (p *Piece) lookalike() string {
	key := strings.ToLower(p.Key)
	if meant := cmp.Or(lookalikes[key], unitWords[key]); meant != "" && p.Kind == Name {
		return fmt.Sprintf("%s is a path key, and no part of the time: for that, write {%s}", p.Text, meant)
	}
	return ""
}
