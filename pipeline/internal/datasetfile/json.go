package datasetfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// Limits of a dataset file, far above a mapping of thousands of columns.
const (
	maxDatasetBytes = 4 << 20
	maxDatasetDepth = 100
)

const (
	openObject = json.Delim('{')
	openList   = json.Delim('[')
)

// A jsonValue is a value that knows where it was written.
type jsonValue struct {
	name    string     // in its object, or that of its list
	token   json.Token // the value, or the bracket that opens it
	members []*jsonValue
	line    int
	item    bool // of a list
}

func (v *jsonValue) label() string {
	switch {
	case v.item:
		return fmt.Sprintf("each item of %.60q", v.name)
	case v.name == "":
		return "the dataset"
	}
	return fmt.Sprintf("%.60q", v.name)
}

// readJSONFile reads one JSON value from a file as editors save it and people type it.
func readJSONFile(r io.Reader) (*jsonValue, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxDatasetBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the dataset: %w", err)
	}
	if len(raw) > maxDatasetBytes {
		return nil, fmt.Errorf("the dataset is larger than the limit of %d MiB", maxDatasetBytes>>20)
	}
	typed, err := decodeText(raw)
	if err != nil {
		return nil, err
	}
	text := text.StrictJSON(typed)
	if strings.TrimSpace(text) == "" {
		return nil, errors.New(`line 1: the dataset is empty: write one such as {"resource": "s3://bucket/logs/**"}`)
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); errors.As(err, &syntax) {
		return nil, explainSyntax(text, syntax)
	}
	p := &jsonReader{dec: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.dec.UseNumber()
	return p.value("", 0)
}

// decodeText returns UTF-8 with no byte order mark and with plain line ends.
func decodeText(raw []byte) (string, error) {
	// Dataset files in UTF-16 have been read without a mark too. JSON starts with ASCII.
	if zero := bytes.IndexByte(raw[:min(2, len(raw))], 0); zero >= 0 && len(raw) > 1 {
		raw = append([]byte([]string{"\xfe\xff", "\xff\xfe"}[zero]), raw...)
	}
	raw, err := io.ReadAll(text.Decode(bytes.NewReader(raw)))
	if err != nil {
		return "", err
	}
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Trim(string(raw), "\uFEFF\x1a"))
	for i, line := range strings.Split(plain, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("line %d: the text is neither UTF-8 nor UTF-16: save the file as UTF-8", i+1)
		}
	}
	return plain, nil
}

func explainSyntax(text string, err *json.SyntaxError) error {
	at := max(int(err.Offset)-1, 0)
	r, _ := utf8.DecodeRuneInString(text[at:])
	cause := err.Error()
	switch {
	case strings.Contains(cause, "end of JSON input"):
		at, cause = len(strings.TrimRight(text, " \t\n")), "the file ends too soon: a closing brace, bracket or quote is missing"
	case strings.Contains(cause, "exceeded max depth"):
		cause = fmt.Sprintf("nested more than %d deep", maxDatasetDepth)
	case strings.Contains(cause, "after top-level value"):
		cause = "more follows the dataset's closing brace: a file holds one dataset"
	case strings.Contains(cause, "escape"):
		cause = `a bad escape in a string: write a backslash as \\`
	case strings.Contains(cause, "in string"):
		cause = "a string holds a line break or a tab: its closing quote may be missing"
	case strings.ContainsRune("'`“”‘’„", r):
		cause = fmt.Sprintf(`found %q: JSON takes only straight double quotes, as in "resource"`, r)
	case strings.Contains(cause, "after object key:value pair") || strings.Contains(cause, "after array element"):
		cause = fmt.Sprintf("found %q: a comma or a closing bracket is missing before it", r)
	case strings.Contains(cause, "looking for beginning") || strings.Contains(cause, "in literal"):
		cause = fmt.Sprintf("found %q: names and strings go in double quotes, and true, false and null are in lower case", r)
	}
	return fmt.Errorf("line %d: not valid JSON: %s", 1+strings.Count(text[:at], "\n"), cause)
}

// A jsonReader builds the tree of a text that is known to be valid.
type jsonReader struct {
	dec           *json.Decoder
	text          string
	line, counted int
}

func (p *jsonReader) token() (json.Token, error) {
	tok, err := p.dec.Token()
	offset := int(p.dec.InputOffset())
	p.line, p.counted = p.line+strings.Count(p.text[p.counted:offset], "\n"), offset
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", p.line, err)
	}
	return tok, nil
}

func (p *jsonReader) value(name string, depth int) (*jsonValue, error) {
	tok, err := p.token()
	v := &jsonValue{name: name, token: tok, line: p.line}
	if err != nil || (tok != openObject && tok != openList) {
		return v, err
	}
	if depth >= maxDatasetDepth {
		return nil, fmt.Errorf("line %d: nested more than %d deep", p.line, maxDatasetDepth)
	}
	lines := map[string]int{}
	for p.dec.More() {
		if v.token == openObject {
			if tok, err = p.token(); err != nil {
				return nil, err
			}
			if name, _ = tok.(string); lines[name] != 0 {
				return nil, fmt.Errorf("line %d: %.60q is given twice, first on line %d: remove one", p.line, name, lines[name])
			}
			lines[name] = p.line
		}
		member, err := p.value(name, depth+1)
		if err != nil {
			return nil, err
		}
		member.item = v.token == openList
		v.members = append(v.members, member)
	}
	_, err = p.token()
	return v, err
}
