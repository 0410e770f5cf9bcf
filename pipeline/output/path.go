package output

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// pathOf returns an object's path below root, unless rclone would take that for another object or none.
func pathOf(root record.Root, o *pipeline.Object) (string, error) {
	path, below := strings.CutPrefix(o.Key, root.Prefix)
	var why string
	switch {
	case root.Bucket == "":
		return "", errors.New("write a path: the listing prefix is not known; in Go, give the format to a job, with Target.List")
	case !below || o.Bucket != root.Bucket:
		why = fmt.Sprintf("it is not below %q", root)
	case !keypath.IsClean(path):
		why = "it ends in a slash, or has an empty, . or .. segment"
	case !utf8.ValidString(path) || text.HasControl(path) || strings.ContainsFunc(path, rcloneEscape):
		why = "it has a control character, or one that rclone reads as an escape"
	default:
		return path, nil
	}
	return "", fmt.Errorf("write %q as a path: %s; leave it out with --exclude, or give --format jsonl", o.URI(), why)
}

// rcloneEscape reports whether r is rclone's quote, or one of its stand-ins for a control character.
func rcloneEscape(r rune) bool { return r == '‛' || '␀' <= r && r <= '␟' || r == '␡' }
