package du

import (
	"strings"

	"github.com/s3scan/s3scan/pipeline"
)

const (
	minimumBilled   = 128 << 10
	archiveOverhead = (32 + 8) << 10 // an index at the archive's price, and the name at that of Standard
)

// billed returns the bytes that AWS charges storage for. A listing does not show the tier of an object in
// INTELLIGENT_TIERING, so the overhead of its two archive tiers is left out.
func billed(o *pipeline.Object) int64 {
	if o.Version != nil && o.Version.DeleteMarker {
		return o.Size
	}
	switch strings.ToUpper(o.StorageClass) {
	case "STANDARD_IA", "ONEZONE_IA", "GLACIER_IR":
		return max(o.Size, minimumBilled)
	case "GLACIER", "DEEP_ARCHIVE":
		return o.Size + archiveOverhead
	}
	return o.Size
}
