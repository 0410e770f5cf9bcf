// Package trust answers: may this reply be believed?
//
// The contract. Paging by token is always believed, unless it goes round in a circle. A reply to
// StartAfter is a claim, with two parts that servers are known to get wrong:
//
//   - "These keys come next" rests on the server's order. The Server's State says how far that is
//     known, and a probe settles it.
//   - "There is no more" is never enough. A Proof has Ends set only where a token agrees, or a
//     second request that starts at a key known to be there.
//
// When a check fails, the State becomes Tokens, for good. Nothing here knows of speed, or of any
// server's name.
package trust

import (
	"cmp"
	"errors"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// A State says how far a server's order can be relied on.
type State uint8

const (
	// Untested means that too few keys have been seen to show that it keeps any order.
	Untested State = iota
	// InDoubt means that it has folders, where the known orders differ, and a probe must tell which it keeps.
	InDoubt
	// NoFolders means that it keeps one of the known orders, and has shown no folder.
	NoFolders
	// ByteOrder means that it keeps byte order.
	ByteOrder
	// Tokens means that StartAfter must not be sent, and no order is assumed.
	Tokens
)

// ProvenRun is how many neighbours in order are more than chance: that of a shuffle is 1 in 33!.
const ProvenRun = 32

// Known is what earlier runs have learnt of a server.
type Known struct {
	Ascending, ByteOrder bool
	Fallback             string
}

// A Choice is what the user has said about StartAfter.
type Choice uint8

// The choices.
const (
	Check Choice = iota
	Believe
	Avoid
)

// A Server is what one job knows of the server of its bucket.
type Server struct {
	bucket        string
	choice        Choice
	traits        store.Traits
	wholeByNature bool   // it was known from the start to take only whole folders
	fallback      string // why it has come to Tokens, if the server is to blame
	matters       bool   // the fallback has made a difference

	inOrder            int             // neighbours seen in byte order, until some are not
	counted            map[string]bool // their keys, while they are too few
	byteOrder          bool
	disordered, noRule bool // it breaks byte order; it breaks every known order

	// sample is a folder known to exist under samplePrefix, and sampleKey a key at or past its first.
	samplePrefix, sample, sampleKey string
	probeWanted, probing            bool
}

// NewServer returns a Server of which only this much is known.
func NewServer(bucket string, t store.Traits, k Known, c Choice) *Server {
	s := &Server{bucket: bucket, choice: c, traits: store.Traits{WholeFolders: t.WholeFolders, ByFolders: t.ByFolders}, wholeByNature: t.WholeFolders, fallback: k.Fallback, byteOrder: k.ByteOrder, counted: map[string]bool{}}
	if s.traits.Sound = c == Believe; k.Ascending {
		s.inOrder = ProvenRun
	}
	return s
}

// State returns how far the order can be relied on now.
func (s *Server) State() State {
	switch {
	case s.choice == Avoid, s.traits.WholeFolders, s.fallback != "":
		return Tokens
	case s.traits.Sound:
		return ByteOrder
	case s.inOrder < ProvenRun:
		return Untested
	case s.byteOrder:
		return ByteOrder
	case s.sample == "":
		return NoFolders
	}
	return InDoubt
}

// InByteOrder reports whether the server has shown byte order, or the user vouches for it. What
// is done is then written down in that order, so a later run must read it so, by any method.
func (s *Server) InByteOrder() bool { return s.byteOrder || s.State() == ByteOrder }

// Known returns what a later run can take over.
func (s *Server) Known() Known { return Known{s.inOrder >= ProvenRun, s.InByteOrder(), s.fallback} }

// Sound reports whether its replies to StartAfter are believed whole.
func (s *Server) Sound() bool { return s.traits.Sound }

// WholeFolders reports whether a prefix must end in a slash.
func (s *Server) WholeFolders() bool { return s.traits.WholeFolders }

// ByFolders reports whether every query must have the delimiter "/".
func (s *Server) ByFolders() bool { return s.traits.ByFolders }

// Disordered reports whether the server has been seen to break byte order.
func (s *Server) Disordered() bool { return s.disordered }

// NoKnownOrder reports whether it breaks a file system's too.
func (s *Server) NoKnownOrder() bool { return s.noRule }

// Slowed returns why the server is listed by tokens alone, once that has made a difference.
func (s *Server) Slowed() string {
	if !s.matters || s.wholeByNature {
		return ""
	}
	return s.fallback
}

func (s *Server) distrust(why string) {
	if s.fallback == "" && s.choice != Avoid {
		s.fallback, s.matters = why, true
	}
}

func (s *Server) disorder(noRule bool) {
	s.disordered, s.noRule, s.inOrder = true, s.noRule || noRule || s.byteOrder, 0
	s.distrust("it does not list in byte order")
}

// Notice takes in what a reply shows about the server. Every reply passes here once, before Judge.
func (s *Server) Notice(a Ask, r store.Reply) {
	if s.choice == Check && r.Traits.Sound {
		s.traits.Sound, s.byteOrder = true, !s.traits.WholeFolders
	} else if s.choice == Check && r.Traits.Unsound != "" {
		s.fallback, s.matters = cmp.Or(s.fallback, r.Traits.Unsound), s.matters || r.Token != ""
	}
	if a.Delimiter != "" && a.Delimiter != "/" { // some servers do not sort what they gather by it
		return
	}
	order, pairs := a.orderWith(r)
	if order&keys.NotBytes != 0 {
		s.disorder(order == keys.Unknown)
	} else if !s.disordered {
		s.count(r.Entries, pairs)
		s.byteOrder = s.byteOrder || order == keys.NotSegments && a.Delimiter == ""
	}
	for i := len(r.Entries) - 1; i >= 0 && !s.byteOrder && !s.Sample(a.Prefix, a.Reach(r.Entries[i].Key)); {
		i--
	}
	s.checkClaim(a, r)
}

// count adds a reply's pairs of neighbours in order. A page that comes again shows nothing more.
func (s *Server) count(entries []store.Entry, pairs int) {
	if pairs >= ProvenRun {
		s.inOrder = ProvenRun
	}
	for _, e := range entries {
		if pairs == 0 || s.inOrder >= ProvenRun {
			return
		}
		if !s.counted[e.Key] {
			s.counted[strings.Clone(e.Key)] = true
			s.inOrder, pairs = s.inOrder+1, pairs-1
		}
	}
}

// Sample notes the folder that a key known to exist lies in, if there is one, for the probe to
// look for. It reports whether there is, and a probe can reach it.
func (s *Server) Sample(prefix, key string) bool {
	if !strings.HasPrefix(key, prefix) {
		return false
	}
	child, ok := keys.ChildOf(prefix, key)
	good := ok && reachable(child)
	if ok && !s.probing && (good || s.sample == "") {
		s.samplePrefix, s.sample, s.sampleKey = prefix, strings.Clone(child), strings.Clone(key)
	}
	return good
}

// reachable reports whether the StartAfter just before a folder can be sent. One that has been
// shortened is before the folder in every order.
func reachable(folder string) bool {
	return strings.HasPrefix(keys.StartAfter("", keys.Before(folder)), folder[:len(folder)-1]+".")
}

// Refused takes in a request that failed, and reports whether that has changed the way to ask.
func (s *Server) Refused(a Ask, err error) bool {
	switch {
	case !errors.Is(err, store.ErrRefused) || a.Head || a.Token != "":
		return false
	case a.StartAfter != "":
		s.distrust("it refuses StartAfter")
	case a.Prefix != keys.FolderOf(a.Prefix):
		s.traits.WholeFolders = true
		s.distrust("it takes only whole folders as a prefix")
	default:
		return false
	}
	return true
}

// Sure reports whether the order can be relied on. If a probe would tell, it asks for one.
func (s *Server) Sure() bool {
	state := s.State()
	s.probeWanted = s.probeWanted || state == InDoubt
	return state == NoFolders || state == ByteOrder
}

// Probe returns the test of the order, once it is wanted. In byte order "a.~" is just before
// "a/". A server that walks a file system skips the folder.
func (s *Server) Probe() (Ask, bool) {
	if !s.probeWanted || s.probing || s.State() != InDoubt {
		return Ask{}, false
	}
	s.probing = true
	return s.Begin(s.samplePrefix, "").After(keys.StartAfter(s.samplePrefix, keys.Before(s.sample)), 1), true
}

// Probed takes the probe's outcome. It returns the next request of it, or an error if it has
// settled nothing.
func (s *Server) Probed(a Ask, r store.Reply, err error) (*Ask, error) {
	if err == nil && len(r.Entries) == 0 && r.Token != "" {
		p := s.Judge(a, r)
		if err = p.Err; err == nil {
			return p.Next, nil
		}
	}
	switch {
	case s.State() == Tokens:
	case errors.Is(err, store.ErrRefused), errors.Is(err, store.ErrDenied):
		s.distrust("it refuses StartAfter")
	case err != nil:
		s.probing, s.probeWanted = false, false
		return nil, err
	case len(r.Entries) == 0 || r.First > s.sampleKey:
		s.disordered = s.disordered || len(r.Entries) > 0
		s.distrust("it skips keys after StartAfter")
	case r.First <= a.claim:
		s.distrust("it ignores StartAfter")
	case r.First < s.sample || !reachable(s.sample):
		s.distrust("its order cannot be tested on these names")
	default:
		s.byteOrder = true
	}
	return nil, nil
}
