package sealed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"syscall"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// Refuse returns the error for a file that cannot be used. It is a refusal, unless
// the cause is a full disk, which is no fault of the caller's.
func (k Kind[H]) Refuse(path string, cause error) error {
	err := fmt.Errorf("%s %q: %w", k.Name, path, cause)
	if errors.Is(cause, syscall.ENOSPC) {
		return err
	}
	return refusal.Of(err)
}

// Unusable returns a cause for Refuse that says what the user can do.
func (k Kind[H]) Unusable(why string) error {
	return fmt.Errorf("%s: give another name, or delete it to %s", why, k.Afresh)
}

// CheckName refuses what cannot be the name of one file.
func (k Kind[H]) CheckName(name string) error {
	if blob.CheckName(name) != nil {
		return k.Refuse(name, fmt.Errorf("give a local file or one object, such as job.%s or s3://bucket/job.%[1]s", k.Name))
	}
	return nil
}

// CheckLocal refuses what cannot be the name of one local file.
func (k Kind[H]) CheckLocal(path string) error {
	if blob.IsAddress(path) || blob.CheckName(path) != nil {
		return k.Refuse(path, fmt.Errorf("give a local file, such as job.%s", k.Name))
	}
	return nil
}

// Lock keeps other processes from a local file.
func (k Kind[H]) Lock(path string) (unlock func(), err error) {
	if err := k.CheckLocal(path); err != nil {
		return nil, err
	}
	if unlock, err = blob.Lock(path); err != nil {
		return nil, k.Refuse(path, err)
	}
	return unlock, nil
}

var firstLine = regexp.MustCompile(`^` + maker + `([a-z]+) [0-9]+\n`)

// KindAt returns the name of the kind of file that is at name, in any version and condition, and
// whether there is anything at all. What cannot be read counts as nothing.
func KindAt(ctx context.Context, files blob.Store, name string) (kind string, filled bool) {
	place, err := files.At(name)
	if err != nil {
		return "", false
	}
	in, err := place.Open(ctx, name)
	if err != nil {
		return "", false
	}
	defer in.Close()
	start, _ := io.ReadAll(io.LimitReader(in, 64))
	if m := firstLine.FindSubmatch(start); m != nil {
		kind = string(m[1])
	}
	return kind, len(start) > 0
}

// An Owner is the part of a header that says which scan a file belongs to.
type Owner struct {
	Fingerprint string `json:"fingerprint"`
	// Resource is the scan's first, as a reminder for people.
	Resource string `json:"resource"`
}

// OwnerOf returns the Owner of the files that are kept for a question.
func OwnerOf(q *question.Question) Owner {
	return Owner{q.Fingerprint(), slices.Concat(q.Dataset.Resources, q.Dataset.Keys)[0]}
}

// CheckOwner refuses a file that another scan wrote.
func (k Kind[H]) CheckOwner(path string, stored, ours Owner) error {
	why := fmt.Sprintf("it belongs to another scan, of %q", stored.Resource)
	switch {
	case stored.Fingerprint == ours.Fingerprint:
		return nil
	case stored.Resource == ours.Resource:
		why += " with other resources, exclusions, partitions or filters"
	}
	if k.Adopt != "" {
		return k.Refuse(path, fmt.Errorf("%w; %s", k.Unusable(why), k.Adopt))
	}
	return k.Refuse(path, k.Unusable(why))
}
