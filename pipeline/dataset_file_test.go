package pipeline_test

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/prune"
)

//go:embed testdata/dataset.json
var datasetText string

func inUTF16(text string, order binary.AppendByteOrder) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

func TestReadDatasetHoweverItIsSaved(t *testing.T) {
	want := pipeline.Dataset{
		Resources: []string{"s3://b/café/*/*.{csv,tsv}", "s3://b/#1", "]//**"}, Exclusions: []string{},
		PartitionDetection: "template", PartitionPath: "{year}", PartitionSpec: "year(ts)", LenientSpec: true,
		Mappings: map[string]prune.Mapping{"ts": {Type: "date", Path: "col1", Format: "epoch_second"}},
	}
	edited := func(old, replacement string) string { return strings.ReplaceAll(datasetText, old, replacement) }
	for name, text := range map[string]string{
		"plain":              datasetText,
		"BOM and CRLF":       "\uFEFF" + edited("\n", "\r\n"),
		"CR":                 "// old\r" + edited("\n", "\r"),
		"UTF-16LE":           inUTF16("\uFEFF"+datasetText, binary.LittleEndian),
		"UTF-16BE":           inUTF16("\uFEFF"+datasetText, binary.BigEndian),
		"UTF-16 with no BOM": inUTF16(datasetText, binary.LittleEndian),
		"request line":       "# it's ours\n\t\tPUT /_query/dataset/logs\n" + datasetText,
		"Markdown":           "```json\n" + datasetText + "```\n",
		"comments":           edited(`"prod",`, `"prod", // the "live" one`+"\n/* and\nno other */"),
		"trailing commas":    edited("[]\n", "[], // none\n"),
		"no-break spaces":    edited("\n  ", "\n\u00a0\u00a0"),
	} {
		got, warnings, err := pipeline.ReadDataset(strings.NewReader(text))
		if err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %q, %v", name, got, warnings, err)
		}
	}
}

func TestReadDatasetRefusesSlips(t *testing.T) {
	_, warnings, err := pipeline.ReadDataset(strings.NewReader(`{"resources": "s3://b/*", "wher": "", "filter": {}, "owner": "",
		"partition_spec": "year(ts)",
		"settings": {"partitionSpec": "", "partiton_path": "", "exclusions": [], "mappings": {}, "quote": "'", "since": "", "wher": "", "format": "csv", "partition_sample_size": 5},
		"mappings": {"ts": {}, "properties": {"ts": {"paht": "a"}}}}`))
	want := []string{
		`line 1: "resources" would be ignored: did you mean "resource"?`, `mean "where"`, `"filter" would be`, `line 2: "partition_spec" would be ignored: put "partition_spec" inside "settings"`,
		`mean "partition_spec"`, `mean "partition_path"`, `mean "file_exclusions"`, `beside "settings"`, `"since" would be`, `put "where" beside`, `mean "path"`,
	}
	if !errors.Is(err, pipeline.ErrInvalid) || !slices.EqualFunc(strings.Split(err.Error(), "\n"), want, strings.Contains) ||
		!slices.EqualFunc(warnings, []string{`"owner" is ignored`, `inside "properties"`}, strings.Contains) {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestReadDatasetNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"PUT /_query/dataset/x\n":       "line 1: the dataset is empty",
		"[]":                            "line 1: the dataset must be an object",
		"{\n'resource': 1}":             "line 2: not valid JSON: found '\\'': JSON takes only straight double quotes",
		"{\n“resource”: 1}":             "line 2: not valid JSON: found '“'",
		"{\nresource: 1}":               "line 2: not valid JSON: found 'r': names and strings go in double quotes",
		"/*\n*/{\"a\": 1\n\"b\": 2}":    "line 3: not valid JSON: found '\"': a comma",
		"{\n\"a\": \"b\n}":              "line 2: not valid JSON: a string holds a line break",
		`{"a": "c:\d"}`:                 "a bad escape",
		"{\n\"a\": {}\n\n":              "line 2: not valid JSON: the file ends too soon",
		"{}\n{}":                        "line 2: not valid JSON: more follows",
		"{\"a\": 1,\n\"a\": 2}":         `line 2: "a" is given twice, first on line 1`,
		"{\n\"resource\": \"caf\xe9\"}": "line 2: the text is neither UTF-8 nor UTF-16",
		"{\"settings\": {\n\"file_exclusions\": \"*\"}}":    `line 2: "file_exclusions" must be a list`,
		`{"settings": {"file_exclusions": [1]}}`:            `each item of "file_exclusions" must be a string`,
		`{"resource": 1, "settings": "x"}`:                  "must be a string in double quotes\nline 1: \"settings\" must be an object",
		strings.Repeat("[", 50_000):                         "nested more than 100 deep",
		strings.Repeat("[", 101) + strings.Repeat("]", 101): "nested more than 100 deep",
		strings.Repeat(" ", 4<<20+1):                        "limit of 4 MiB",
	} {
		_, _, err := pipeline.ReadDataset(strings.NewReader(text))
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzReadDataset(f *testing.F) {
	f.Add(datasetText)
	f.Add("\xff\xfe{\x00}\x00")
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := pipeline.ReadDataset(strings.NewReader(text)); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("the error names no line: %v", err)
		}
	})
}
