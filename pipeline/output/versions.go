package output

import (
	"net/url"
	"strconv"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

const csvVersionsHeader = ",version_id,is_latest,delete_marker"

func appendVersionJSON(b []byte, v *pipeline.Version) []byte {
	b = text.AppendJSON(append(b, `,"version_id":"`...), v.ID)
	b = strconv.AppendBool(append(b, `","is_latest":`...), v.Latest)
	return strconv.AppendBool(append(b, `,"delete_marker":`...), v.DeleteMarker)
}

func appendVersionCSV(b []byte, v *pipeline.Version) []byte {
	if v == nil {
		return append(b, ",,,"...)
	}
	b = text.AppendGuardedCSV(append(b, ','), v.ID)
	b = strconv.AppendBool(append(b, ','), v.Latest)
	return strconv.AppendBool(append(b, ','), v.DeleteMarker)
}

// appendVersionQuery appends [pipeline.Object.VersionQuery], for a usual ID without allocating.
func appendVersionQuery(b []byte, o *pipeline.Object) []byte {
	if o.Version == nil {
		return b
	}
	return append(append(b, "?versionId="...), url.QueryEscape(o.Version.ID)...)
}

// versionLabel is the column that Long has for a version.
func versionLabel(v *pipeline.Version) string {
	switch {
	case v.DeleteMarker:
		return "marker   "
	case v.Latest:
		return "current  "
	}
	return "old      "
}
