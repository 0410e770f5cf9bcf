package store

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

var errNoToken = errors.New("it is truncated but has no continuation token, so the server may not speak ListObjectsV2")

// A Listing is one page as a server sent it.
type Listing struct {
	Objects   []Entry
	Links     []Link
	Folders   []string
	Truncated bool
	Token     string
	Memory    *Memory

	// In a page of versions, Token is the next key marker, and Versions goes with Objects.
	NextID   string
	Versions []Version

	toldRestore bool   // some entry has a RestoreStatus
	traits      Traits // that the reply has shown
}

// Check returns l as the reply to q, or says why it cannot be that.
func (l Listing) Check(q Query) (Reply, error) {
	r := Reply{Entries: l.Objects, Memory: l.Memory}
	if l.Truncated {
		if r.Token = l.Token; r.Token == "" {
			return r, badReply("%w", errNoToken)
		}
	}
	if len(l.Folders) > 0 && q.Delimiter == "" {
		return r, badReply("it has folders, though no delimiter was sent")
	}
	if n := len(r.Entries); n > 0 {
		r.First, r.Last = strings.Clone(r.Entries[0].Key), strings.Clone(r.Entries[n-1].Key)
	}
	r.Order = r.compare()
	r.Pairs = max(0, len(r.Entries)-1) + max(0, len(l.Folders)-1)
	for i := 1; i < len(l.Folders); i++ {
		if a, b := l.Folders[i-1], l.Folders[i]; a != b {
			r.Order |= keys.OrderOf(a, b)
		}
	}
	if q.Delimiter != "" {
		if err := r.addFolders(q, l.Folders); err != nil {
			return r, err
		}
	}
	if r.Order&keys.NotBytes != 0 || q.Delimiter != "" {
		slices.SortFunc(r.Entries, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
		r.compare()
	}
	for _, i := range []int{0, len(r.Entries) - 1} {
		if len(r.Entries) > 0 && !strings.HasPrefix(r.Entries[i].Key, q.Prefix) {
			return r, badReply("it has the key %q, outside the prefix %q", r.Entries[i].Key, q.Prefix)
		}
	}
	return r, nil
}

// compare fills in Shared, drops an entry that repeats the one before, and returns the order.
func (r *Reply) compare() (o keys.Order) {
	m := cmp.Or(r.Memory, &Memory{})
	m.shared = append(slices.Grow(m.shared[:0], len(r.Entries)+1), 0)
	entries, shared := r.Entries, m.shared
	for i := 1; i < len(entries); i++ {
		a, b := entries[len(shared)-1].Key, entries[i].Key
		n := keys.Shared(a, b)
		if n == len(a) && n == len(b) {
			continue
		}
		o |= keys.OrderAt(a, b, n)
		if len(shared) != i {
			entries[len(shared)] = entries[i]
		}
		shared = append(shared, uint16(min(n, 1<<16-1)))
	}
	kept := min(len(shared), len(entries))
	r.Entries, r.Shared = entries[:kept], shared[:kept]
	return o
}

// addFolders adds folders to the entries. An object that lies in a subfolder, as some servers
// send folder markers, stands for that subfolder.
func (r *Reply) addFolders(q Query, folders []string) error {
	for _, f := range folders {
		if len(f) <= len(q.Prefix) || !strings.Contains(f[len(q.Prefix):], q.Delimiter) {
			return badReply("it has the folder %q, which is not below %q", f, q.Prefix)
		}
		r.Entries = append(r.Entries, Entry{Key: f})
	}
	for i := range r.Entries {
		e := &r.Entries[i]
		if rest, ok := strings.CutPrefix(e.Key, q.Prefix); ok {
			if n := strings.Index(rest, q.Delimiter); n >= 0 {
				*e = Entry{Key: e.Key[:len(q.Prefix)+n+len(q.Delimiter)]}
			}
		}
	}
	return nil
}
