package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrNoVersions is the failure of a server that has no versions, or loses some in listing them.
var ErrNoVersions = errors.New("the server cannot list versions")

// A noVersionsError is ErrNoVersions, and why.
type noVersionsError string

func (why noVersionsError) Error() string { return ErrNoVersions.Error() + ": " + string(why) }
func (noVersionsError) Unwrap() error     { return ErrNoVersions }

// A Version is what an entry of a listing of versions has besides. See package lister.
type Version struct {
	ID                   string
	Latest, DeleteMarker bool
	Newer                int64
	Replaced             time.Time
	Disputed             time.Time `json:"-"`

	history *History
}

// A History is the versions of one key that a page holds. The page has one Entry for them all.
type History struct {
	Rows []Entry
	// More, if set, asks for a page whose Rest goes on with the key.
	More *Query
}

// History returns the versions that e stands for, or nil if it stands for itself.
func (e *Entry) History() *History {
	if e.Version == nil {
		return nil
	}
	return e.Version.history
}

// Rows returns how many rows of a listing e stands for.
func (e *Entry) Rows() int {
	if h := e.History(); h != nil {
		return len(h.Rows)
	}
	return 1
}

// Own returns a copy of e, with its History, that shares no memory with its page.
func (e *Entry) Own() Entry {
	own := *e
	own.Key, own.ETag = strings.Clone(e.Key), strings.Clone(e.ETag)
	if h := e.History(); h != nil {
		rows := make([]Entry, len(h.Rows))
		for i := range rows {
			rows[i] = Follow(nil, h.Rows[i])
		}
		own.Version, rows[0].Version.history = rows[0].Version, &History{rows, h.More}
	}
	return own
}

// Follow returns a copy of a version, sharing no memory with its page, as the next after newer.
// If newer is nil or no version, it keeps its place.
func Follow(newer *Entry, e Entry) Entry {
	v := *e.Version
	v.ID, e.ETag, e.Key, e.Version = strings.Clone(v.ID), strings.Clone(e.ETag), strings.Clone(e.Key), &v
	v.follow(newer, e.Modified)
	return e
}

func (v *Version) follow(newer *Entry, modified time.Time) {
	if v.history = nil; newer == nil || newer.Version == nil {
		return
	}
	v.Latest = false // some servers say it of several
	// A multipart upload is dated from its start, so times need not fall with the order.
	if v.Newer, v.Replaced = newer.Version.Newer+1, newer.Modified; v.Newer > 1 && newer.Version.Replaced.Before(v.Replaced) {
		v.Replaced = newer.Version.Replaced
	}
	// Anything else that is out of order matters until the versions that came after both.
	if v.Disputed = (time.Time{}); modified.After(newer.Modified) && !strings.Contains(newer.ETag, "-") {
		if v.Disputed = newer.Version.Replaced; v.Disputed.Before(modified) {
			v.Disputed = never
		}
	}
}

var never = time.Date(9999, 12, 31, 23, 59, 59, 999_999_999, time.UTC)

// Spread returns the rows that some entries stand for. Given their page's Memory, it moves the rows
// together in there, so no other entry of the page may be used afterwards.
func Spread(entries []Entry, m *Memory) (rows []Entry) {
	if m != nil {
		rows = m.entries[:0] // no row is overwritten before it is read: CheckVersions has seen them ascend
	}
	for i := range entries {
		h := entries[i].History()
		rows, entries[i].Version.history = append(rows, h.Rows...), nil
	}
	return rows
}

// markers is where a page of versions begins. As a token, it also remembers the row before.
type markers struct{ key, id, lastKey, lastID string }

func (m markers) token() string { return fmt.Sprintf("%q %q %q %q", m.key, m.id, m.lastKey, m.lastID) }

func markersOf(q Query) (m markers) {
	if _, err := fmt.Sscanf(q.Token, "%q %q %q %q", &m.key, &m.id, &m.lastKey, &m.lastID); err != nil {
		return markers{key: q.StartAfter, lastKey: q.StartAfter} // Ceph begins with that key, if there is one
	}
	return m
}

// CheckVersions is Check for a page of versions. The reply has one entry for each key that begins
// in it.
func (l Listing) CheckVersions(q Query) (Reply, error) {
	from, rows := markersOf(q), l.rows()
	byKey := Listing{Folders: l.Folders, Truncated: l.Truncated, Memory: l.Memory}
	if l.Truncated && l.Token != "" {
		byKey.Token = l.next(from).token()
	}

	n := 0
	for ; n < len(rows) && rows[n].Key == from.lastKey; n++ {
		if rows[n].Version.ID == from.lastID {
			return Reply{}, noVersionsError("it repeats the last version of a page on the next")
		}
	}
	rest, rows := rows[:n], rows[n:]
	count := 0
	for i := range rows {
		if i == 0 || rows[i].Key != rows[i-1].Key {
			count++
		}
	}
	before := "" // what a server makes of StartAfter is for package trust to judge
	if q.Token != "" && from.lastID != "" {
		before = from.lastKey
	}
	m := cmp.Or(l.Memory, &Memory{})
	m.histories, m.byKey = slices.Grow(m.histories[:0], count), slices.Grow(m.byKey[:0], count+len(l.Folders))
	histories := m.histories[:count]
	byKey.Objects = m.byKey[:count]
	for i := range histories {
		for n = 1; n < len(rows) && rows[n].Key == rows[0].Key; n++ {
			if rows[n].Version.Latest && !rows[0].Version.Latest {
				return Reply{}, noVersionsError(fmt.Sprintf("it does not give those of %q newest first", rows[0].Key))
			}
			rows[n].Version.follow(&rows[n-1], rows[n].Modified)
		}
		if rows[0].Key < before {
			return Reply{}, noVersionsError(fmt.Sprintf("it gives %q after %q", rows[0].Key, before))
		}
		before = rows[0].Key
		histories[i], rows[0].Version.history = History{Rows: rows[:n:n]}, &histories[i]
		byKey.Objects[i], rows = rows[0], rows[n:]
	}
	if count > 0 && byKey.Token != "" && l.next(from).lastKey == byKey.Objects[count-1].Key {
		more := q
		more.StartAfter, more.Token, more.MaxKeys = "", byKey.Token, 0
		histories[count-1].More = &more
	}
	r, err := byKey.Check(q)
	r.Rest = rest
	return r, err
}

// next returns where the page after l begins. The server's key marker need not be a key.
func (l Listing) next(from markers) markers {
	m := markers{key: l.Token, id: l.NextID, lastKey: from.lastKey, lastID: from.lastID}
	if n := len(l.Objects); n > 0 {
		m.lastKey, m.lastID = l.Objects[n-1].Key, l.Versions[n-1].ID
	}
	switch {
	case slices.ContainsFunc(l.Folders, func(f string) bool { return f > m.lastKey }):
		m.lastKey, m.lastID = "", ""
	case m.id == "" && m.key == m.lastKey: // by itself, the key would pass over its other versions
		m.id = m.lastID
	}
	return m
}

// rows gives each object its version.
func (l Listing) rows() []Entry {
	for i := range l.Objects {
		e := &l.Objects[i]
		if e.Version = &l.Versions[i]; e.Version.DeleteMarker {
			e.Size, e.ETag, e.StorageClass = 0, "", ""
		}
	}
	return l.Objects
}

// Rows returns how many rows the server sent.
func (r *Reply) Rows() int {
	n := len(r.Rest)
	for i := range r.Entries {
		n += r.Entries[i].Rows()
	}
	return n
}
