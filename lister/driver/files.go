package driver

import (
	"context"
	"io"
	"time"
)

// Files reads and writes single objects: states, outputs, hints, saved listings and jobs. A Driver
// may have these methods too. Errors are classified as a Driver's are, and do not name the object.
// That for a missing one is NoSuchKey.
type Files interface {
	// Stat makes one try at describing an object.
	Stat(ctx context.Context, http Doer, bucket, key string) (Info, error)

	// Read makes one try at opening an object's bytes as they are stored, with no decoding. The
	// caller reads and closes the body, and asks for the rest if it breaks off. Of the Info, only
	// that of a whole object is used, and not its Mark.
	Read(ctx context.Context, http Doer, bucket, key string, part Part) (io.ReadCloser, Info, error)

	// Write makes an object appear whole or not at all, if the condition then holds, and returns its
	// version. It sends each request through try, and holds only a bounded part of the content in
	// memory. A condition that does not hold is Changed, also when the reply to an earlier try was
	// lost: the caller then knows its own write by the Mark.
	Write(ctx context.Context, try Retrier, bucket, key string, u Upload) (version string, err error)
}

// A Retrier runs once, with a new Doer each time, until it succeeds or no further try is worthwhile.
type Retrier func(ctx context.Context, once func(context.Context, Doer) error) error

// Info describes one version of an object.
type Info struct {
	Size     int64
	Modified time.Time
	// Version is never empty, and changes with every write: a generation, or an ETag.
	Version string
	// Mark is that of the Upload that wrote it, if any.
	Mark string
}

// A Part is what to read. The zero Part is all of the object as it is now. Any other is Length
// bytes, at least one, from Offset on, of that Version: if the object has another, the error is Changed.
type Part struct {
	Version        string
	Offset, Length int64
}

// An Upload is what to write.
type Upload struct {
	// Content may be empty, or of any size. Read it by ReadAt, or through a new SectionReader for each try.
	Content *io.SectionReader
	Condition
	// Mark is letters and digits, to be kept in the object's metadata.
	Mark string
}

// A Condition is what must hold for a write to happen. The zero Condition always holds.
type Condition struct {
	// IfMatch is the Version that the object must have. It fails if there is no object.
	IfMatch  string
	IfAbsent bool
}
