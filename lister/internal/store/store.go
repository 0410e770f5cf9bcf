// Package store answers: what does the server say to this one query?
//
// The contract:
//
//   - A Reply is one whole page that answers its Query, or there is an error. Nothing of a page is
//     passed on before all of it has been checked.
//   - Its entries are in byte order, each once, and start with the query's prefix. What the server's
//     own order was is told beside them.
//   - In a listing of versions an entry is a key, with its History. What the page begins with of a
//     key that began on the page before is its Rest, and no entry (versions.go).
//   - A page may be empty and still have a token. Nothing is followed here.
//   - Whether the page is true is for package trust to say. The store knows nothing of ranges, and
//     tells what kind of server it met only as Traits.
//
// A Driver makes each try. Retries, regions and limits come from package s3conn.
package store

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store/window"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// The failures that the other parts act on.
const (
	ErrBadReply  s3conn.Kind = "the reply is not a usable listing"
	ErrDenied                = s3conn.Denied
	ErrRefused               = s3conn.Refused // the request, in this form
	ErrNoSuchKey             = s3conn.NoSuchKey
)

// errUnlistable marks a reply that is sound, and that no further try would change.
var errUnlistable = errors.New("a key is not UTF-8")

// A Query asks for one page, or with Head set, for the one object that Prefix names.
type Query struct {
	Bucket, Prefix string
	// Delimiter, if set, rolls the keys that have it after the prefix up into folders.
	Delimiter         string
	StartAfter, Token string
	MaxKeys           int // zero leaves it to the server
	Head, Versions    bool
	// Restores asks for each entry's Restore.
	Restores bool
	// Bare says that only keys are needed, and the size of one that ends in a slash.
	Bare bool
	// Root is the folder that the user has named. Below it, a link to a folder is not followed.
	Root string
}

// IsFolder reports whether an entry of the query's reply stands for all that starts with it.
func (q *Query) IsFolder(key string) bool {
	return q.Delimiter != "" && len(key) > len(q.Prefix) && strings.HasSuffix(key[len(q.Prefix):], q.Delimiter)
}

// Reach returns the last key that an entry stands for.
func (q *Query) Reach(key string) string {
	if q.IsFolder(key) {
		return keys.End(key)
	}
	return key
}

// An Entry is an object, or a folder, which has only a Key. The receipts of shards hold its JSON.
type Entry struct {
	Key          string    `json:"key"`
	Size         int64     `json:"size"`
	Modified     time.Time `json:"modified"` // zero if it cannot be read
	ETag         string    `json:"etag"`
	StorageClass string    `json:"storage_class"`
	Version      *Version  `json:"version,omitempty"`
	Restore      Restore   `json:"-"`
}

// A Link is one that was not followed. It leads to a folder, unless Err says why that cannot be told.
type Link struct {
	Key string
	Err error
}

// A Reply is one page. Its entries and their strings last until Memory is released.
type Reply struct {
	Entries []Entry
	// Shared[i] is how many leading bytes entry i has in common with the one before.
	Shared []uint16
	// Rest holds more versions of the key that the page before ended in.
	Rest []Entry
	// Links may also come with ErrNoSuchKey.
	Links []Link
	// Token leads to the next page. It is empty if the server says that there is none.
	Token string

	// First and Last are the first and the last object, and Order the order of the Pairs of
	// neighbours, as the server sent them.
	First, Last string
	Order       keys.Order
	Pairs       int

	Traits Traits
	Memory *Memory
}

// Traits is what is known of a kind of server.
type Traits struct {
	// Sound says that it keeps byte order and reads StartAfter rightly.
	Sound bool
	// TellsRestores says that an entry with no word of a restore has none.
	TellsRestores bool
	// Unsound says why StartAfter must not be sent to it, or is empty.
	Unsound string
	// WholeFolders says that it has no order and no StartAfter, and that a prefix must end in a slash.
	WholeFolders bool
	// NoVersions says why its listings of versions must not be used, or is empty.
	NoVersions string

	// ByFolders is WholeFolders, and says that every query must have the delimiter "/".
	ByFolders bool
	// Inclusive says that a page may begin with its start, or with the folder that holds it.
	Inclusive bool
	// UTF16 says that it keeps the order of UTF-16 code units. It needs Inclusive.
	UTF16 bool
	// PageSize is the most entries of a page. Zero leaves it to the server.
	PageSize int
	// Local says that a try sends no request, and may take as long as it needs.
	Local bool
}

// TraitsOf returns what a bucket's name tells: those of directory buckets have an ending of their own.
func TraitsOf(bucket string) Traits {
	return Traits{WholeFolders: s3conn.IsDirectoryBucket(bucket)}
}

// serverTraits knows AWS by its host as well as its Server header, which others copy.
func serverTraits(bucket, host, server string) Traits {
	switch server = strings.ToLower(server); {
	case server == "amazons3" && (strings.HasSuffix(host, ".amazonaws.com") || strings.HasSuffix(host, ".amazonaws.com.cn")):
		// A file system (FSx), a function or an outpost may answer for an access point, and an ARN does not say.
		other := strings.HasPrefix(bucket, "arn:") || strings.HasSuffix(bucket, "-ext-s3alias") || strings.HasSuffix(bucket, "--ol-s3") || strings.HasSuffix(bucket, "--op-s3")
		return Traits{Sound: !other, TellsRestores: true}
	case strings.HasPrefix(server, "minio"):
		return Traits{Unsound: "MinIO can end a listing early after StartAfter"}
	case strings.HasPrefix(server, "seaweedfs"):
		return Traits{Unsound: "SeaweedFS does not list in byte order", NoVersions: "SeaweedFS loses some from one page to the next"}
	case strings.HasPrefix(server, "versitygw"):
		return Traits{NoVersions: "versitygw repeats some, and gives delete markers out of order"}
	}
	return Traits{}
}

// Unusable is the failure of a driver whose reply is not what it has asked for.
func Unusable(why error) error {
	if errors.Is(why, window.ErrShort) {
		return s3conn.Fail(ErrBadReply, s3conn.Always, why)
	}
	return s3conn.Fail(ErrBadReply, s3conn.IfEverAnswered, why)
}

func badReply(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrBadReply, fmt.Errorf(format, args...))
}
