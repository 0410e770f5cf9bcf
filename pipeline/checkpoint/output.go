package checkpoint

import (
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
)

// An output is a regular file that holds objects which the checkpoint has passed, in its first Size bytes.
type output struct {
	Path string `json:"path,omitempty"` // empty if the system does not tell
	Size int64  `json:"size"`
}

func (o output) String() string {
	if o.Path == "" {
		return "the output"
	}
	return fmt.Sprintf("%q", o.Path)
}

// intact reports whether the bytes are still there. A file without a path can be found only as the
// present output, which may be nil.
func (o output) intact(present *os.File) bool {
	info, err := present.Stat()
	if o.Path != "" {
		info, err = os.Stat(o.Path)
	}
	return err == nil && info.Size() >= o.Size
}

// withOutput returns a copy of outputs that has file as it is now.
func withOutput(outputs []output, file *os.File) ([]output, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	now := output{Size: info.Size()}
	if path := blob.PathOf(file); utf8.ValidString(path) { // JSON holds no other
		now.Path = path
	}
	return append(slices.DeleteFunc(slices.Clone(outputs), func(o output) bool { return o.Path == now.Path }), now), nil
}
