package prune

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

const (
	versionID    = "_file.version_id"
	isLatest     = "_file.is_latest"
	deleteMarker = "_file.delete_marker"
)

var versionColumns = []string{versionID, isLatest, deleteMarker}

// VersionColumns returns those of the [FileColumns] that only a listing of versions has.
func VersionColumns() []string { return slices.Clone(versionColumns) }

// ParseMoment reads a time as [Config.Since] takes it: a date, a time, or a span back from now.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	return timeline.ParseMoment(text, now)
}

var fraction = regexp.MustCompile(`\.(\d+)`)

// ParseAsOf is [ParseMoment], but a time of day stands for the last instant that is written so: 10:00:05 is
// that second's end, and so is "now". A date is still its start.
func ParseAsOf(text string, now time.Time) (time.Time, error) {
	_, last, ok := timeline.ParseTime(text, time.UTC)
	switch m := fraction.FindStringSubmatch(text); {
	case strings.EqualFold(text, "now"):
		return now.Truncate(time.Second).Add(time.Second - 1), nil
	case !ok || len(text) == len(time.DateOnly):
		return ParseMoment(text, now)
	case m != nil:
		return last.Add(time.Duration(math.Pow10(9-len(m[1]))) - 1), nil
	}
	return last, nil
}

// isTruthTest reports whether t asks if a value is true, or false.
func (t *test) isTruthTest() bool {
	return (t.op == filter.Eq || t.op == filter.Ne) && (t.value.Text == "true" || t.value.Text == "false")
}
