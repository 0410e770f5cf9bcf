package fakes3

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A position is where a listing goes on, and what a continuation token stands for.
type position struct {
	marker   string
	invented bool   // the marker is the client's StartAfter, and nothing has been listed since
	folder   bool   // the marker is a common prefix that has been listed
	pages    int    // how many pages came before
	previous string // the token before this one, if the server is going to hand it back
}

// token returns p in a form that shows nothing and does not survive a change.
func (p position) token() string {
	b := make([]byte, 8, 32+len(p.marker)+len(p.previous))
	state := uint64(p.pages) << 2
	if p.folder {
		state |= 2
	}
	if p.invented {
		state |= 1
	}
	b = binary.AppendUvarint(binary.AppendUvarint(b, state), uint64(len(p.marker)))
	b = append(append(b, p.marker...), p.previous...)
	binary.BigEndian.PutUint64(b, xxhash.Sum64(b[8:]))
	mask(b)
	return "1" + base64.StdEncoding.EncodeToString(b)
}

// tokenAfter is the token for a request that was at from, by the token sent, as the faults of paging leave it.
func (p position) tokenAfter(from position, sent string, f *injector) string {
	switch {
	case f.StuckToken && sent != "":
		return sent
	case from.previous != "":
		return from.previous
	case f.CycleToken:
		p.previous = sent
	}
	return p.token()
}

// mask hides, or shows again, what follows the checksum.
func mask(b []byte) {
	for i := 8; i < len(b); i++ {
		b[i] ^= b[i%8] + byte(i*157)
	}
}

func parseToken(token string) (position, bool) {
	text, ours := strings.CutPrefix(token, "1")
	b, err := base64.StdEncoding.DecodeString(text)
	if !ours || err != nil || len(b) < 10 {
		return position{}, false
	}
	mask(b)
	if binary.BigEndian.Uint64(b) != xxhash.Sum64(b[8:]) {
		return position{}, false
	}
	state, n := binary.Uvarint(b[8:])
	if n <= 0 {
		return position{}, false
	}
	b = b[8+n:]
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return position{}, false
	}
	b = b[n:]
	return position{marker: string(b[:size]), invented: state&1 == 1, folder: state&2 != 0, pages: int(state >> 2), previous: string(b[size:])}, true
}
