package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// A StrictError is how a strict scan fails when a part of its question did not do its job.
type StrictError struct{ Warnings []string }

func (e *StrictError) Error() string {
	return "a part of the question did not do its job: " + strings.Join(e.Warnings, "; ")
}

// A DoubtError says that what was listed shows that the question cannot be answered as it was asked.
type DoubtError struct{ Why string }

func (e *DoubtError) Error() string { return e.Why }

// ErrEmpty is the error of a complete listing that selects nothing, where that is one.
var ErrEmpty = errors.New("matched no files")

// A Failure is an object that a loader could not load.
type Failure struct {
	URI string `json:"uri"`
	// Attempts counts this one. It is zero without a state.
	Attempts int `json:"attempts"`
	// SetAside says that it will not come again unless it changes.
	SetAside bool `json:"set_aside"`
}

func (f Failure) String() string {
	switch {
	case f.SetAside:
		return fmt.Sprintf("%q (attempt %d, set aside)", f.URI, f.Attempts)
	case f.Attempts > 0:
		return fmt.Sprintf("%q (attempt %d, will be retried)", f.URI, f.Attempts)
	}
	return fmt.Sprintf("%q", f.URI)
}

// MostFailures is how many a Report names.
const MostFailures = 20

// A FailedError says that a job has run and committed, and that its loader failed on some objects.
type FailedError struct {
	Count int64
	// First holds the first few, and Causes some of the errors, if the loader is a function.
	First  []Failure
	Causes []error
}

func (e *FailedError) Unwrap() []error { return e.Causes }

func (e *FailedError) Error() string {
	names := make([]string, len(e.First))
	for i, f := range e.First {
		names[i] = f.String()
	}
	if more := e.Count - int64(len(names)); more > 0 {
		names = slices.Concat(names, []string{"and " + humanize.Comma(more) + " more"})
	}
	text := humanize.Comma(e.Count) + " files failed to load: "
	if e.Count == 1 {
		text = "1 file failed to load: "
	}
	if text += strings.Join(names, ", "); len(e.Causes) > 0 {
		text += "; " + e.Causes[0].Error()
	}
	return text
}

// ErrOutputGone says that what is written to a stream's file can no longer be found under its name.
var ErrOutputGone = errors.New("nobody would find it")
