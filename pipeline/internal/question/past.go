package question

import (
	"fmt"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
)

func wasCurrent(o *lister.Object, at time.Time) bool {
	v := o.Version
	return !v.DeleteMarker && !o.Modified.After(at) && (v.Newer == 0 || v.Replaced.After(at))
}

// unknownPast says how a version shows that its key's history cannot tell what was there at a time, or is "".
func unknownPast(o *lister.Object, at time.Time) string {
	switch v := o.Version; {
	case v.ID == "null" && o.Modified.After(at):
		return "it was written since, while versioning was off, which keeps nothing of what it replaces"
	case v.Newer == 0 && !v.Latest:
		return "the first of its versions is not the latest, so a newer one or a delete marker is out of order"
	case v.Newer > 0 && !v.Replaced.After(at) && (o.Modified.After(at) || at.Before(v.Disputed)):
		return "the order of its versions and delete markers contradicts their times"
	}
	return ""
}

func (t *Tests) doubtPast(key, why string) {
	t.doubt = fmt.Sprintf("--as-of cannot tell what %q was at %s: %s; look at it with --versions, or leave it out with --exclude",
		match.JoinURI(t.src.Bucket, key), t.q.Then.UTC().Format(time.RFC3339), why)
}
