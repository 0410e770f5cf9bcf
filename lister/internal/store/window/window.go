// Package window lets a scanner read a reply of any length in a fixed amount of memory.
package window

import (
	"errors"
	"io"
)

// Size is how much of a reply is held at once, unless one value may be larger.
const Size = 64 << 10

var (
	// ErrShort means that the input ends inside what was being read. With More, the same read may succeed.
	ErrShort = errors.New("it is cut short")
	// ErrOversize is for a reply, or one value in it, that is past its limit.
	ErrOversize = errors.New("it is larger than any listing")
)

// A Window holds a part of a reply in Buf, which has been scanned up to Pos. It can be opened again.
type Window struct {
	Buf []byte
	Pos int

	body               io.Reader
	read               int
	maxValue, maxReply int
	err                error // io.EOF after a clean end
}

// Open begins a reply, with limits on the bytes of one value and of the whole.
func (w *Window) Open(body io.Reader, maxValue, maxReply int) {
	if cap(w.Buf) != Size {
		w.Buf = make([]byte, Size)
	}
	*w = Window{Buf: w.Buf[:0], body: body, maxValue: maxValue, maxReply: maxReply}
	w.More()
}

// Rest returns what has yet to be scanned.
func (w *Window) Rest() []byte { return w.Buf[w.Pos:] }

// Leave moves on to rest, which is an end of Buf.
func (w *Window) Leave(rest []byte) { w.Pos = len(w.Buf) - len(rest) }

// More drops what has been scanned, reads on, and reports whether that gave anything. It fills the
// window, so the work of a scanner does not depend on the pieces in which a reply comes.
func (w *Window) More() bool {
	kept := len(w.Rest())
	if w.err == nil && (kept >= w.maxValue || w.read > w.maxReply) {
		w.err = ErrOversize
	}
	if w.err != nil {
		return false
	}
	w.Buf, w.Pos = append(w.Buf[:0], w.Rest()...), 0
	if kept == cap(w.Buf) {
		w.Buf = append(make([]byte, 0, 2*kept), w.Buf...)
	}
	for w.err == nil && len(w.Buf) < cap(w.Buf) {
		n, err := w.body.Read(w.Buf[len(w.Buf):cap(w.Buf)])
		w.Buf, w.read, w.err = w.Buf[:len(w.Buf)+n], w.read+n, err
	}
	return len(w.Buf) > kept
}

// Need is More if fewer than n bytes are left to scan.
func (w *Window) Need(n int) bool { return len(w.Rest()) < n && w.More() }

// Close takes the scanner's error, if any, and returns the one to report: that of the body as it
// is, or what bad makes of the reason why the reply is of no use.
func (w *Window) Close(err error, bad func(why error) error) error {
	switch w.body = nil; {
	case errors.Is(w.err, ErrOversize), w.err == nil && errors.Is(err, ErrShort):
		return bad(ErrOversize)
	case w.err != nil && w.err != io.EOF: //nolint:errorlint // only a bare EOF is a clean end
		return w.err
	case w.read == 0:
		return bad(errors.New("it has no body"))
	case err != nil:
		return bad(err)
	}
	return nil
}
