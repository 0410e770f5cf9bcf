package output

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// maxRecord is far above a JSON record of the longest key.
const maxRecord = 1 << 20

// readRetries fails each object that a text lists. See [Target] for its form.
func readRetries(in io.Reader, pass *flow.Pass) error {
	records := bufio.NewScanner(text.Decode(in))
	records.Buffer(nil, maxRecord)
	records.Split(splitRecords)
	line := 1
	for ; records.Scan(); line++ {
		entry := strings.TrimLeft(records.Text(), " \t")
		if entry == "" {
			continue
		}
		o, ok := objectAt(addressIn(entry), pass.Trait)
		if !ok {
			return fmt.Errorf("line %d: %.200q is not the address of an object: write the whole of it, such as s3://bucket/key", line, entry)
		}
		pass.Fail(o, nil)
	}
	if err := records.Err(); err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}

// objectAt undoes [pipeline.Object.URI].
func objectAt(address string, t record.Trait) (o pipeline.Object, ok bool) {
	const query = "?versionId="
	if i := strings.LastIndex(address, query); i >= 0 && t.Has(record.Versions) {
		id, err := url.QueryUnescape(address[i+len(query):])
		if err != nil {
			return o, false
		}
		address, o.Version = address[:i], &pipeline.Version{ID: id}
	}
	var err error
	o.Bucket, o.Key, err = match.SplitURI(address)
	return o, err == nil && o.Key != ""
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
