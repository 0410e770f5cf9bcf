package question

import (
	"fmt"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
)

// SeeTables looks for the log of a table among all that was listed for a source.
func (c *Clues) SeeTables(src *Source, objects []lister.Object) {
	if c.table.Load() != nil || !src.excludable {
		return
	}
	folder, metadata := "", false
	for i := range objects {
		key := objects[i].Key
		if name, ok := strings.CutPrefix(key, folder); !ok || strings.IndexByte(name, '/') >= 0 {
			folder = keypath.Folder(key)
			metadata = folder == "metadata/" || strings.HasSuffix(folder, "/metadata/")
			c.seeFolder(src, folder)
		}
		if metadata && strings.HasSuffix(strings.TrimSuffix(key, ".gz"), ".metadata.json") {
			c.noteTable(src, "an Iceberg", strings.TrimSuffix(folder, "metadata/"))
		}
	}
}

// seeFolder looks for a log's folder in a prefix.
func (c *Clues) seeFolder(src *Source, prefix string) {
	for _, log := range [...][2]string{{"_delta_log/", "a Delta"}, {".hoodie/", "a Hudi"}} {
		if root, _, found := strings.Cut(prefix, log[0]); found && root == keypath.Folder(root) {
			c.noteTable(src, log[1], root)
		}
	}
}

func (c *Clues) noteTable(src *Source, kind, root string) {
	if c.table.Load() == nil && len(root) >= len(src.Prefix) { // or else it is the log that was asked for
		c.table.CompareAndSwap(nil, new(fmt.Sprintf("%q is %s table, and only its log knows which files are live: this list has replaced and deleted ones too, so read its rows with a reader of that format",
			match.JoinURI(src.Bucket, root), kind)))
	}
}

// Table returns a note on the first table that was met, or "".
func (c *Clues) Table() string {
	if note := c.table.Load(); note != nil {
		return *note
	}
	return ""
}
