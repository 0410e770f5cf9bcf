package lister

import "github.com/s3scan/s3scan/lister/internal/guide"

// A Guide tells the lister which keys can matter, so that it never pays for the rest.
//
// Below must be a pure function of its argument, which is any leading part of a key: a
// folder such as "logs/2024/", or a folder and the start of a name. A Guide may err towards
// keeping, and the lister may pass on keys that the Guide rules out. One job calls its Guide
// from one goroutine.
type Guide interface {
	Below(prefix string) Outlook
}

// An Outlook describes the keys that start with a prefix, the prefix itself included. Beside its
// Verdict it has two fields:
//
// Next, if not empty, holds longer prefixes, in full, one of which starts every key that
// matters. They are in byte order, and none starts with another. The lister asks again
// about each, so a Guide can give a product of choices one step at a time.
//
// Separator, with Mixed and no Next, says that a name follows the prefix and runs up to this
// text, such as ".". The lister then asks about each such name as it does about a subfolder.
type Outlook = guide.Outlook

// A Verdict says how much of what starts with a prefix can matter.
type Verdict = guide.Verdict

const (
	// Open means that no folder below is expected to be dead, so walking cannot pay. A rare
	// one, such as an excluded folder, may still turn out Dead, and is then jumped over.
	Open = guide.Open
	// Mixed means that folders below may be dead, and their names will tell.
	Mixed = guide.Mixed
	// Exact means that only the key equal to the prefix matters.
	Exact = guide.Exact
	// Dead means that nothing matters.
	Dead = guide.Dead
)
