// Package refusal marks the errors that are the caller's to mend.
package refusal

import (
	"errors"
	"fmt"

	"github.com/s3scan/s3scan/lister/redact"
)

// ErrInvalid is what errors.Is finds in a refusal. Package pipeline exports it.
var ErrInvalid = errors.New("invalid scan")

// markedError is ErrInvalid without its words, so that a message starts with its cause. It
// repeats what the caller gave, so it is redacted.
type markedError struct{ error }

func (e markedError) Error() string        { return redact.Text(e.error.Error()) }
func (e markedError) Is(target error) bool { return target == ErrInvalid }
func (e markedError) Unwrap() error        { return e.error }

// Of returns err, which must not be nil, as a refusal.
func Of(err error) error { return markedError{err} }

// Errorf is fmt.Errorf for a refusal.
func Errorf(format string, args ...any) error { return Of(fmt.Errorf(format, args...)) }

// All joins the problems that are not nil into one flat list, and marks each as ErrInvalid.
func All(problems ...error) error {
	var marked []error
	var mark func([]error)
	mark = func(errs []error) {
		for _, err := range errs {
			if list, ok := err.(interface{ Unwrap() []error }); ok {
				mark(list.Unwrap())
			} else if err != nil {
				marked = append(marked, Of(err))
			}
		}
	}
	mark(problems)
	return errors.Join(marked...)
}
