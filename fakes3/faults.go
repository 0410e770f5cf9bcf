package fakes3

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Faults is how a server departs from a healthy AWS. The zero Faults is none. A field's tag
// is its name in the text form; see [ParseFaults].
//
// A share is the chance, from 0 to 1, that a fault strikes a request. Whether it does follows
// from Seed, the request and how often it has been sent, and not from the order of arrival.
// Listings, reads and writes of every sort are struck. A write whose connection breaks or stalls
// may have been made.
type Faults struct {
	Seed uint64 `fault:"seed"`
	// OnlyListings spares all but listings and HeadObject, so that a test can write while they fail.
	OnlyListings bool `fault:"only-listings"`

	SlowDown float64 `fault:"slowdown"` // share answered 503 SlowDown
	Internal float64 `fault:"internal"` // share answered 500 InternalError
	Reset    float64 `fault:"reset"`    // share whose connection breaks, before the reply or within it
	Stall    float64 `fault:"stall"`    // share that falls silent, before the reply or within it, until the client leaves
	Slow     float64 `fault:"slow"`     // share that takes SlowBy longer
	Cut      float64 `fault:"cut"`      // share of listings that end early inside a well-framed 200
	Garbage  float64 `fault:"garbage"`  // share of listings answered 200 with HTML, JSON, an Error document or nothing
	Huge     float64 `fault:"huge"`     // share of listings that run on for a gigabyte
	Empty    float64 `fault:"empty"`    // share of pages that are empty and truncated
	Short    float64 `fault:"short"`    // share of pages with fewer entries than were asked for

	SlowBy     time.Duration `fault:"slow-by"`     // zero means a second
	Outage     time.Duration `fault:"outage"`      // answer 503 for this long, from the next request on
	MaxRPS     int           `fault:"max-rps"`     // answer 503 above this rate, with a second's worth as the burst
	EmptyStart int           `fault:"empty-start"` // begin every listing with this many empty, truncated pages
	DropAfter  int           `fault:"drop-after"`  // break the connection after this entry, on each page's first try

	StuckToken          bool `fault:"stuck-token"`   // hand back the token that was sent
	CycleToken          bool `fault:"cycle-token"`   // hand out tokens A, B, A
	MissingToken        bool `fault:"missing-token"` // say truncated and give no token
	V1Only              bool `fault:"v1-only"`       // answer every listing as ListObjects version 1
	IgnoreStartAfter    bool `fault:"ignore-start-after"`
	EmptyOutsidePrefix  bool `fault:"empty-outside-prefix"`  // list nothing if StartAfter lies outside the prefix
	RefuseMaxRune       bool `fault:"refuse-max-rune"`       // answer 500 to U+10FFFF in StartAfter, as Wasabi is said to
	IgnoreEncoding      bool `fault:"ignore-encoding"`       // neither apply nor echo encoding-type
	SpaceAsPercent      bool `fault:"space-as-percent"`      // encode a space as %20 and not as +
	IgnoreRestoreStatus bool `fault:"ignore-restore-status"` // list no RestoreStatus, though it is asked for
	Chunked             bool `fault:"chunked"`               // send listings with no Content-Length, as AWS does
	NoChecksums         bool `fault:"no-checksums"`          // leave out ChecksumAlgorithm and ChecksumType, as other servers and their dialects do

	Dialect Dialect `fault:"dialect"` // The ones that reorder keys hold what they list in memory.

	// Allow, if not empty, holds the only prefixes under which listing is allowed, and
	// Deny those under which it is not. As on AWS, a client whose right to list is
	// limited gets 403 and not 404 for a missing object.
	Allow []string `fault:"allow"`
	Deny  []string `fault:"deny"`

	DenyHead             bool   `fault:"deny-head"`              // answer 403 to every HeadObject
	RequesterPays        bool   `fault:"requester-pays"`         // answer 403 unless the request agrees to pay
	RefuseSignedEncoding bool   `fault:"refuse-signed-encoding"` // answer 403 to a signed Accept-Encoding, as GCS is said to
	ExpireAfter          int    `fault:"expire-after"`           // let each access key and session token serve this many requests
	Region               string `fault:"region"`                 // answer 301 to a request signed for any other region
	Region400            bool   `fault:"region-400"`             // make that a 400 AuthorizationHeaderMalformed
}

// fields returns the fields of f, in order, with their names in the text form.
func (f *Faults) fields() (names []string, values []reflect.Value) {
	for field, value := range reflect.ValueOf(f).Elem().Fields() {
		names, values = append(names, field.Tag.Get("fault")), append(values, value)
	}
	return names, values
}

// ParseFaults reads a list such as "slowdown=30%,max-rps=60,dialect=minio,requester-pays".
// A share is a fraction or a percentage. Allow and deny may be repeated, and a comma or a
// percent sign in their prefixes is written %2C or %25.
func ParseFaults(text string) (Faults, error) {
	var f Faults
	names, fields := f.fields()
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		name, value, hasValue := strings.Cut(item, "=")
		i := slices.Index(names, name)
		if i < 0 {
			return Faults{}, fmt.Errorf("unknown fault %q: give any of %s", name, strings.Join(names, ", "))
		}
		if err := setFault(fields[i], name, value, hasValue); err != nil {
			return Faults{}, fmt.Errorf("fault %q: %w", item, err)
		}
	}
	return f, nil
}

func setFault(field reflect.Value, name, text string, given bool) error {
	var (
		err  error
		ok   = given
		want string
	)
	switch p := field.Addr().Interface().(type) {
	case *bool:
		if *p = true; given {
			return errors.New("it takes no value: give " + name)
		}
		return nil
	case *float64:
		number, percent := strings.CutSuffix(text, "%")
		if *p, err = strconv.ParseFloat(number, 64); percent {
			*p /= 100
		}
		ok, want = 0 <= *p && *p <= 1, "a share from 0 to 1, such as "+name+"=0.3 or "+name+"=30%"
	case *int:
		*p, err = ParseCount(text)
		want = "a count, such as " + name + "=3"
	case *uint64:
		*p, err = strconv.ParseUint(text, 10, 64)
		want = "a whole number, such as " + name + "=7"
	case *time.Duration:
		*p, err = time.ParseDuration(text)
		ok, want = *p >= 0, "a time, such as "+name+"=3s"
	case *string:
		*p, ok, want = text, text != "", "a name, such as "+name+"=eu-west-1"
	case *Dialect:
		*p = Dialect(text)
		ok, want = slices.Contains(dialects, *p), fmt.Sprintf("one of %v", dialects)
	case *[]string:
		text, err = url.PathUnescape(text)
		*p, want = append(*p, text), "a prefix, such as "+name+"=team/a/"
	}
	if err != nil || !ok {
		return errors.New("give " + want)
	}
	return nil
}

// String returns f in the form that [ParseFaults] reads.
func (f Faults) String() string {
	var items []string
	names, fields := f.fields()
	for i, field := range fields {
		if field.IsZero() {
			continue
		}
		switch value := field.Interface().(type) {
		case bool:
			items = append(items, names[i])
		case []string:
			for _, prefix := range value {
				items = append(items, names[i]+"="+strings.ReplaceAll(url.PathEscape(prefix), "%2F", "/"))
			}
		default:
			items = append(items, fmt.Sprintf("%s=%v", names[i], value))
		}
	}
	return strings.Join(items, ",")
}
