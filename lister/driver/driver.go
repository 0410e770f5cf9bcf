// Package driver is the contract between the lister and a kind of store.
//
// A [Driver] makes one try at one query, and says what kind of failure it met. All else is outside
// it: time-outs, retries, hedging, limits, counts, the pool of connections, the check of a page,
// and the choice of what to ask. A driver that is also [Files] can hold states, outputs and jobs.
// Package drivertest holds a driver to this contract.
//
// # Buckets
//
// A bucket of S3 is its bare name. Any other is its address up to the path, as it was typed but
// for the case of the scheme: "gs://logs", "abfss://logs@account.dfs.core.windows.net", "file://".
// So nothing that is stored about one store can be taken for another's. [Split] takes one apart.
package driver

import (
	"context"
	"net/url"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Driver lists one kind of store. It is safe for concurrent use, and does nothing until it is
// asked: it looks for credentials at its first request, and not when it is made.
type Driver interface {
	// Traits says how a bucket is to be asked. It is called before a Lister first lists the bucket,
	// is tried again as List is, and may send one request. Its failure is that of the listing.
	Traits(ctx context.Context, http Doer, bucket string) (Traits, error)

	// List makes one try at one query, with at most one request, and gives a whole page or an error.
	// It may be run twice at once for the same query.
	//
	// A prefix that nothing has is an empty page. With Head set, the page has the one object that
	// Prefix names, or the error is NoSuchKey. A directory is never given as an object.
	List(ctx context.Context, http Doer, q Query) (Page, error)
}

// A Set holds drivers by the scheme of their addresses, in lower case.
type Set map[string]Driver

// For returns the driver of a bucket, or nil.
func (s Set) For(bucket string) Driver {
	scheme, _ := Split(bucket)
	return s[scheme]
}

// A Namer is a Driver for which one place can have several addresses, or one address several places.
type Namer interface {
	// Canonical returns a name that all addresses of a key share, and no other key has. It ends in what
	// follows the key's last slash, and that of a folder begins those of all that is listed below it.
	// It sends no request, and holds no secret.
	Canonical(bucket, key string) string
}

// Canonical returns the name by which places are compared: that of a [Namer], or else the address.
func (s Set) Canonical(bucket, key string) string {
	if n, ok := s.For(bucket).(Namer); ok {
		return n.Canonical(bucket, key)
	}
	return Address(bucket, key)
}

// Server returns a URL without its password, query and final slash, and with its host in lower case.
// It is "" for what is no URL.
func Server(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimSuffix(u.Path, "/")
}

// Split cuts a bucket into its scheme and the rest.
func Split(bucket string) (scheme, name string) {
	if scheme, name, ok := strings.Cut(bucket, "://"); ok {
		return scheme, name
	}
	return "s3", bucket
}

// Address returns that of a key in a bucket.
func Address(bucket, key string) string {
	if strings.Contains(bucket, "://") {
		return bucket + "/" + key
	}
	return "s3://" + bucket + "/" + key
}

// Access is what a user can say of any store. A driver finds the rest as its cloud's own tools do.
type Access struct {
	// Endpoint is the URL of a server other than the cloud's own.
	Endpoint string
	// Anonymous sends no credentials, and looks for none.
	Anonymous bool
	// RequestPayer agrees to pay for the requests to a requester-pays bucket.
	RequestPayer bool
}

// A Doer sends the one request of a try, which must carry the try's context:
//
//	Do(*http.Request) (*http.Response, error)
//
// It follows no redirect and asks for no compression. Return its error, or that of reading the
// body, as it is or wrapped: it is classified for you, and the URL is left out of it. Read a body
// to its end, and close it. Requests for credentials do not go through it.
type Doer = s3conn.Doer

// A Query asks for one page. Its fields are:
//
//	Bucket, Prefix string
//	Delimiter      string // if set, keys that have it after the prefix are rolled up into folders
//	StartAfter     string // need not exist; see Inclusive in Traits
//	Token          string // from the page before, whose query was otherwise the same but for MaxKeys
//	MaxKeys        int    // never zero if the Traits have a PageSize; a page may be shorter, or empty
//	Head           bool   // asks for the one object that Prefix names
//	Bare           bool   // only keys are needed, and the size of one that ends in a slash
//	Root           string // the folder that the user has named; below it, no link to a folder is followed
//	Versions       bool   // never set if the Traits have NoVersions
//	Restores       bool   // for S3
type Query = store.Query

// Traits is what is known of a bucket's server. A driver sets these:
//
//	Sound        bool   // it keeps its order and reads the start rightly; if not, the lister tests that
//	Unsound      string // why it must not be sent a start, which the user is told
//	Inclusive    bool   // see below
//	UTF16        bool   // see below; it needs Inclusive
//	WholeFolders bool   // it has no order and no start, and a prefix must be empty or end in a slash
//	ByFolders    bool   // WholeFolders, and every query must have the delimiter "/"
//	PageSize     int    // the most entries of a page, up to 5,000; a cut, which may be wasted, asks for 1,000
//	NoVersions   string // why versions cannot be listed
//	Local        bool   // a try sends no request, so it is neither timed nor doubled
//
// With Inclusive, send StartAfter as the server's inclusive start, and pass on what comes. The key
// itself, and a folder that holds it, are dropped for you. StartAfter is then repeated with each Token.
//
// With UTF16, names are in the order of their UTF-16 code units. Pass them on as they are. The
// lister makes byte order of it: it sorts each page, and where one ends among names on which the
// two orders differ, it goes on from a new start. So one flat folder is still listed in parallel.
type Traits = store.Traits

// A Page is one page as the server sent it, in its order. A driver sets these:
//
//	Objects   []Entry
//	Folders   []string // each with the prefix and the delimiter
//	Truncated bool     // more may follow
//	Token     string   // which leads there; it must not be in the Memory
//	Memory    *Memory  // that holds the Objects, or nil
//	Links     []Link   // in the folder, or on the way to it; with Head, one takes the place of NoSuchKey
type Page = store.Listing

// A Link is one that was not followed. It has a Key, and leads to a folder unless its Err says why
// that cannot be told.
type Link = store.Link

// An Entry is an object. A driver sets Key, Size, Modified (in UTC), StorageClass and ETag.
//
// Whether an ETag is a hash is told object by object, by its form, which a saved listing keeps.
// Where the store gives the MD5 of the content, the ETag is that, as 32 hex digits in lower case.
// Otherwise it is text of another form, without quotes, that changes whenever the object does.
type Entry = store.Entry

// Memory is what a page is made of, and is used again for another. Its methods are:
//
//	Keep([]byte) string // copies text, for a key, an ETag or a folder; not for a StorageClass
//	Add(Entry)
//	Entries() []Entry   // those added, for the page's Objects
type Memory = store.Memory

// NewMemory returns an empty Memory. The lister releases it.
func NewMemory() *Memory { return store.NewMemory() }
