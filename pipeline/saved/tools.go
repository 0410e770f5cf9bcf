package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// This file reads what other programs print.

var errOneLevel = errors.New("it names a folder and not what is in it, so it lists one level only: list again with --recursive, or for s5cmd with 's3://bucket/folder/*'")

// cellsOf returns a layout whose cells are these columns, in this order.
func cellsOf(columns ...rows.Column) (layout rows.Layout) {
	for i, c := range columns {
		layout = append(layout, rows.Place{Column: c, Index: i})
	}
	return layout
}

// awsColumns is where the key begins, after a time and a size of up to ten places.
const awsTime, awsColumns = len("2006-01-02 15:04:05 "), len("2006-01-02 15:04:05 1234567890 ")

var awsJoined = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [ \w.]{10,} `)

// openAWSList reads aws s3 ls --recursive. Its times have no zone, and sizes with a unit are rounded, so neither is given.
func openAWSList(h head) (*format, error) {
	first := h.first().text
	rounded := len(first) > awsColumns && strings.ContainsRune(first[awsTime:awsColumns], 'B')
	f := &format{end: h.end, layout: cellsOf(rows.Key, rows.Size), wholeKeys: true, ended: true, marked: true}
	if rounded {
		f.layout = cellsOf(rows.Key)
	}
	count := 0
	f.split = func(cells []string, record string) ([]string, error) {
		if len(record) > awsColumns && record[4] == '-' && record[13] == ':' && record[awsTime-1] == ' ' {
			if n := strings.IndexByte(record[awsColumns-1:], ' '); n >= 0 {
				size, key := record[awsTime:awsColumns-1+n], record[awsColumns+n:]
				if last := size[len(size)-1]; size[len(size)-2] != ':' && rounded == (last == 'B' || last == 'e' || last == 's') && last != ' ' {
					if count++; !h.named && strings.Contains(key, ":") && awsJoined.MatchString(key) {
						return nil, fmt.Errorf("%.80q may be two lines: put a line break between them, or if it is one key, give --from-format aws-ls", key)
					}
					return append(cells, key, size), nil
				}
			}
		}
		switch name, total, _ := strings.Cut(strings.TrimSpace(record), ": "); {
		case strings.HasPrefix(name, "PRE "):
			return nil, errOneLevel
		case name == "Total Objects" && total != strconv.Itoa(count):
			return nil, fmt.Errorf("it counts %.20q objects, and %d are above it", total, count)
		case name == "Total Objects" || name == "Total Size" || name == "":
			count = 0
			return nil, nil
		}
		return nil, fmt.Errorf("%.80q is no line of aws s3 ls, such as \"2024-03-15 10:00:00       1024 a/b.csv\": for keys with line breaks, use aws s3api list-objects-v2", record)
	}
	return f, nil
}

var s5cmdKey = regexp.MustCompile(`"key"\s*:\s*"s3://`)

func showsS5cmd(h head) bool {
	names := h.members()
	return s5cmdKey.MatchString(h.first().text) && !slices.Contains(names, "bucket") && !slices.Contains(names, "uri") && len(names) > 0
}

// openS5cmd reads s5cmd --json ls, which leaves out a size of zero.
func openS5cmd(h head) (*format, error) {
	layout := cellsOf(rows.URI, rows.Size, rows.Modified, rows.ETag, rows.StorageClass)
	return &format{end: h.end, layout: layout, split: func(cells []string, record string) ([]string, error) {
		o := struct {
			Key, Type, ETag string
			Size            json.Number
			Modified        string `json:"last_modified"`
			Class           string `json:"storage_class"`
			Version         string `json:"version_id"`
		}{Size: "0"}
		switch err := json.Unmarshal([]byte(record), &o); {
		case isBlank(record):
			return nil, nil
		case err != nil || o.Type == "":
			return nil, fmt.Errorf("%.80q is no object of s5cmd --json ls", record)
		case o.Version != "":
			return nil, rows.ErrVersions
		case o.Type == "directory" && o.ETag == "":
			return nil, errOneLevel
		}
		return append(cells, o.Key, string(o.Size), o.Modified, o.ETag, o.Class), nil
	}}, nil
}

// openS3API reads aws s3api list-objects-v2.
func openS3API(head) (*format, error) {
	layout := cellsOf(rows.Key, rows.Size, rows.Modified, rows.ETag, rows.StorageClass)
	return &format{layout: layout, wholeKeys: true, walk: func(d *jsonStream, row func(...string) error) error {
		return d.within('{', func() error {
			name, err := d.Token()
			if err != nil {
				return err
			}
			switch name {
			case "Contents":
				return d.within('[', func() error {
					var o struct {
						Key, LastModified, ETag, StorageClass string
						Size                                  json.Number
					}
					if err := d.Decode(&o); err != nil {
						return err
					}
					return row(o.Key, string(o.Size), o.LastModified, o.ETag, o.StorageClass)
				})
			case "Versions", "DeleteMarkers":
				return errors.New("it lists versions: give the output of list-objects-v2, or of scan --versions")
			case "CommonPrefixes":
				return errors.New("it names folders and not what is in them: list again without --delimiter")
			}
			var value json.RawMessage
			if err := d.Decode(&value); err != nil || string(value) == "null" || string(value) == "false" {
				return err
			}
			switch name {
			case "NextToken", "NextContinuationToken", "IsTruncated", "ContinuationToken", "StartAfter":
				return fmt.Errorf("it has %s, so it is only part of a listing: list again without --max-items, --no-paginate or a start", name)
			case "EncodingType":
				return errors.New("its keys may be URL-encoded: list again without --encoding-type or --no-paginate")
			case "RequestCharged", "Prefix", "Name", "MaxKeys", "KeyCount", "Delimiter", "Marker":
				return nil
			}
			return fmt.Errorf("%.40q is no member of the output of list-objects-v2", name)
		})
	}}, nil
}

// openRclone reads rclone lsjson -R. Its times are those of the files that were uploaded, so they are not given.
func openRclone(h head) (*format, error) {
	return &format{layout: cellsOf(rows.Key, rows.Size), relative: true, walk: func(d *jsonStream, row func(...string) error) error {
		folders, deep := false, false
		err := d.within('[', func() error {
			var o struct {
				Path  string
				Size  json.Number
				IsDir bool
			}
			if err := d.Decode(&o); err != nil {
				return err
			}
			if folders, deep = folders || o.IsDir, deep || strings.Contains(o.Path, "/"); o.IsDir {
				return nil
			}
			return row(rcloneKey(o.Path), string(o.Size))
		})
		if err == nil && folders && !deep && !h.named { // -R prints the same if they are all empty
			return errors.New("it names folders and nothing in them, so it may list one level only: list again with -R, or if they are empty, give --from-format rclone")
		}
		return err
	}}, nil
}

// rcloneKey undoes rclone's spelling of control characters and dots as look-alikes, before which ‛ means the look-alike itself.
func rcloneKey(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r >= '‛' }) {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		quoted, dots := false, name == "．" || name == "．．"
		names[i] = strings.Map(func(r rune) rune {
			switch was := quoted; {
			case was:
				quoted = false
			case r == '‛':
				quoted = true
				return -1
			case '␀' <= r && r <= '␟':
				return r - '␀'
			case r == '␡':
				return '\x7f'
			case dots:
				return '.'
			}
			return r
		}, name)
	}
	return strings.Join(names, "/")
}

// A jsonStream walks a document of any length, one value of at most maxRecord at a time.
type jsonStream struct {
	*json.Decoder
	r           io.Reader
	read, lines int64
}

func newJSONStream(r io.Reader) *jsonStream {
	d := &jsonStream{r: r}
	d.Decoder = json.NewDecoder(d)
	return d
}

func (d *jsonStream) Read(p []byte) (int, error) {
	if d.read-d.InputOffset() > maxRecord {
		return 0, fmt.Errorf("a value has no end within %d MiB", maxRecord>>20)
	}
	n, err := d.r.Read(p)
	d.read, d.lines = d.read+int64(n), d.lines+int64(bytes.Count(p[:n], []byte{'\n'}))
	return n, err
}

// line returns the one that the walk has reached.
func (d *jsonStream) line() int64 {
	ahead, _ := io.ReadAll(d.Buffered()) // it is in memory
	return 1 + d.lines - int64(bytes.Count(ahead, []byte{'\n'}))
}

// within calls each until the object or array that comes next has ended.
func (d *jsonStream) within(open json.Delim, each func() error) error {
	token, err := d.Token()
	if err == nil && token != open {
		return fmt.Errorf("%.40q stands where %q should", fmt.Sprint(token), open)
	}
	for err == nil && d.More() {
		err = each()
	}
	if err == nil {
		_, err = d.Token()
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// each walks the documents of a file, which may have been joined from several.
func (d *jsonStream) each(f *format, row func(...string) error) error {
	checked := func(cells ...string) error {
		if strings.ContainsRune(cells[0], utf8.RuneError) { // the decoder puts it for what is not UTF-8
			return fmt.Errorf("%.80q has lost a character: list again, and save the output as UTF-8", cells[0])
		}
		return row(cells...)
	}
	for d.More() {
		if err := f.walk(d, checked); err != nil {
			return err
		}
	}
	if token, err := d.Token(); !errors.Is(err, io.EOF) {
		return errors.Join(fmt.Errorf("%v follows the end of the list", token), err)
	}
	return nil
}
