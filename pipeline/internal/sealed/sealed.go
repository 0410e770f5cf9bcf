// Package sealed is the envelope of the files that a scan keeps between runs:
//
//	s3scan KIND VERSION
//	a header, as one line of JSON
//	a body, which may be empty
//	the xxhash of all that, as a line of 16 hexadecimal digits
//
// A file is replaced atomically, and is checked whole before any of it is believed.
package sealed

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

const (
	maker    = "s3scan "
	sealSize = 17
)

func seal(d *xxhash.Digest) string { return fmt.Sprintf("%016x\n", d.Sum64()) }

// A Kind is a sort of file, whose header is an H.
type Kind[H any] struct {
	Name    string
	Version int // that is written; every earlier one is read
	// Afresh says what follows if the user deletes such a file.
	Afresh string
	// Adopt, if not empty, says how a file of another scan can be taken over.
	Adopt string
}

// mark is how every version of such a file begins.
func (k Kind[H]) mark() string { return maker + k.Name + " " }

// Replace writes a file whose body is what the function writes, unless that is nil. It appears
// whole and durable, if the condition holds. The result is the condition that it is still there.
func (k Kind[H]) Replace(ctx context.Context, files blob.Store, name string, c blob.Condition, header H, body func(io.Writer) error) (unchanged blob.Condition, _ error) {
	defer files.Monitor(ctx)()
	text, err := json.Marshal(header)
	if err != nil {
		return unchanged, err
	}
	place, err := files.At(name)
	if err != nil {
		return unchanged, err
	}
	file, err := place.Create(ctx, name, c)
	if err != nil {
		return unchanged, err
	}
	defer file.Abort()
	digest := xxhash.New()
	w := io.MultiWriter(file, digest)
	if _, err = fmt.Fprintf(w, "%s%d\n%s\n", k.mark(), k.Version, text); err == nil && body != nil {
		err = body(w)
	}
	if err == nil {
		_, err = io.WriteString(file, seal(digest))
	}
	if err != nil {
		return unchanged, err
	}
	err = file.Commit()
	return file.Unchanged(), err
}

// A Reader is a file that has been checked. It must be closed.
type Reader[H any] struct {
	Version int
	Header  H
	Body    *io.SectionReader
	// Seal tells this file from any other, and Unchanged is the condition that it is still in its place.
	Seal      string
	Unchanged blob.Condition
	io.Closer
}

// Open checks a file. If there is none, it returns nil and no error. One in S3 is first copied to
// tempDir. The error is a refusal, unless S3 or the disk has failed.
func (k Kind[H]) Open(ctx context.Context, files blob.Store, name, tempDir string) (*Reader[H], error) {
	defer files.Monitor(ctx)()
	place, err := files.At(name)
	if err != nil {
		return nil, k.Refuse(name, err)
	}
	in, err := place.Open(ctx, name)
	if err == nil && in.At == nil {
		in, err = k.fetch(in, tempDir)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && in == nil:
		return nil, nil
	case err != nil && blob.IsAddress(name):
		return nil, fmt.Errorf("read %s %q: %w", k.Name, name, err)
	case err != nil:
		return nil, k.Refuse(name, err)
	}
	r, err := k.read(in.At, in.Size)
	if err != nil {
		_ = in.Close() // nothing was written
		return nil, k.Refuse(name, err)
	}
	r.Closer, r.Unchanged = in, in.Unchanged()
	return r, nil
}

// fetch closes in, and returns a copy that can be read in any order.
func (k Kind[H]) fetch(in *blob.Reader, tempDir string) (*blob.Reader, error) {
	defer in.Close()
	temp, err := scratch.Create(tempDir, k.Name)
	if err != nil {
		return in, err
	}
	// What does not begin as such a file does may be huge, and its start is enough to refuse it.
	buffered := bufio.NewReader(in)
	rest := io.Reader(buffered)
	if start, _ := buffered.Peek(len(k.mark())); string(start) != k.mark() && len(start) == len(k.mark()) {
		rest = io.LimitReader(buffered, int64(buffered.Size()))
	}
	copied := &blob.Reader{Info: in.Info, ReadCloser: temp, At: temp}
	if copied.Size, err = io.Copy(temp, rest); err != nil {
		_ = temp.Close() // its content is no longer wanted
	}
	return copied, err
}

// ErrDamaged is the error for a file of the right kind, as far as it goes, that cannot be believed.
var ErrDamaged = errors.New("it is damaged")

type damage struct{ error }

func (damage) Unwrap() error { return ErrDamaged }

func (k Kind[H]) damaged() error { return damage{k.Unusable("it is damaged")} }

func (k Kind[H]) read(f io.ReaderAt, size int64) (*Reader[H], error) {
	if size == 0 {
		return nil, damage{k.Unusable("it is empty")}
	}
	in := bufio.NewReader(io.NewSectionReader(f, 0, size))
	first, err := in.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	version, err := k.version(string(first))
	if err != nil {
		return nil, err
	}
	start, end := int64(len(first)), size-sealSize
	if end < start {
		return nil, k.damaged()
	}
	digest, stored := xxhash.New(), make([]byte, sealSize)
	if _, err := io.CopyBuffer(digest, io.NewSectionReader(f, 0, end), make([]byte, 256<<10)); err != nil {
		return nil, err
	}
	if _, err := f.ReadAt(stored, end); err != nil {
		return nil, err
	}
	if string(stored) != seal(digest) {
		return nil, k.damaged()
	}
	r := &Reader[H]{Version: version, Seal: strings.TrimSpace(string(stored))}
	header, err := in.ReadBytes('\n')
	if start += int64(len(header)); err != nil || start > end || json.Unmarshal(header, &r.Header) != nil {
		return nil, k.damaged()
	}
	r.Body = io.NewSectionReader(f, start, end-start)
	return r, nil
}

func (k Kind[H]) version(line string) (int, error) {
	words := strings.Fields(line)
	if len(words) != 3 && (strings.HasPrefix(line, k.mark()) || strings.HasPrefix(k.mark(), line)) {
		return 0, k.damaged()
	}
	if len(words) != 3 || words[0] != "s3scan" {
		return 0, fmt.Errorf("it is damaged, or no %s file: give another name", k.Name)
	}
	if words[1] != k.Name {
		return 0, fmt.Errorf("it is a %.20q file: give another name", words[1])
	}
	version, err := strconv.Atoi(words[2])
	switch {
	case err == nil && version > k.Version:
		return 0, fmt.Errorf("it has version %d, and this program reads version %d: use a newer one", version, k.Version)
	case err != nil || version < 1:
		return 0, k.damaged()
	}
	return version, nil
}
