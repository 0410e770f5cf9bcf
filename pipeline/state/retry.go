package state

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// Retry leaves an object that the round gave out of the commit, so that it alone comes again, with
// the same Change. Only its Bucket and Key count. If the round did not give it, the commit fails.
//
// Under a lookback, the window does not move on for as long as any object is retried.
func (r *Round) Retry(o pipeline.Object) { r.retries.add(o.Bucket, o.Key) }

// maxRecord is far above a JSON record of the longest key.
const maxRecord = 1 << 20

// RetryFrom calls [Round.Retry] for each record of a text. A record is an s3:// address, bare or
// quoted, or a JSON object with a "uri", and ends with a newline or NUL. After an error, the commit
// fails too.
func (r *Round) RetryFrom(in io.Reader) error {
	records := bufio.NewScanner(text.Decode(in))
	records.Buffer(nil, maxRecord)
	records.Split(splitRecords)
	line := 1
	fail := func(err error) error { return r.retries.fail(fmt.Errorf("line %d: %w", line, err)) }
	for ; records.Scan(); line++ {
		record := strings.TrimLeft(records.Text(), " \t")
		if record == "" {
			continue
		}
		bucket, key, err := match.SplitURI(addressIn(record))
		if err != nil || key == "" {
			return fail(fmt.Errorf("%.200q is not the address of an object: write one such as s3://bucket/key", record))
		}
		r.retries.add(bucket, key)
	}
	if err := records.Err(); err != nil {
		return fail(err)
	}
	return nil
}

// splitRecords cuts at NUL if there is one ahead, since only then can a key hold a newline.
func splitRecords(data []byte, atEOF bool) (advance int, record []byte, err error) {
	const longestAddress = 4096
	ahead := data[:min(len(data), longestAddress)]
	if end := bytes.IndexByte(ahead, 0); end >= 0 {
		return end + 1, data[:end], nil
	}
	if len(ahead) < longestAddress && !atEOF {
		return 0, nil, nil
	}
	if end := bytes.IndexAny(data, "\n\x00"); end >= 0 && data[end] == 0 {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func addressIn(record string) string {
	var object struct {
		URI string `json:"uri"`
	}
	switch record[0] {
	case '{':
		_ = json.Unmarshal([]byte(record), &object) // then there is no address
	case '"':
		if json.Unmarshal([]byte(record), &object.URI) != nil {
			object.URI, _ = strconv.Unquote(record) // likewise
		}
	default:
		return record
	}
	return object.URI
}

// retries holds any number of objects in a fixed amount of memory.
type retries struct {
	mu     sync.Mutex
	batch  []pipeline.Object
	sorter sorted.Sorter
	some   bool
	err    error
}

var errRoundOver = errors.New("the round is over")

func (r *retries) add(bucket, key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return
	}
	r.some, r.batch = true, append(r.batch, pipeline.Object{Bucket: strings.Clone(bucket), Key: strings.Clone(key)})
	if len(r.batch) == pageObjects {
		r.flush()
	}
}

func (r *retries) flush() {
	r.err = cmp.Or(r.err, r.sorter.Add(context.Background(), r.batch))
	r.batch = r.batch[:0]
}

func (r *retries) fail(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = cmp.Or(r.err, err)
	return err
}

// finish leaves the sorter to the caller, and reports whether it holds anything.
func (r *retries) finish() (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flush()
	err := r.err
	r.err = errRoundOver
	return r.some, err
}

func (r *retries) close() {
	_ = r.fail(errRoundOver) // which it returns
	r.sorter.Close()
}
