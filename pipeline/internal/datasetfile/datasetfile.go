// Package datasetfile reads the files in which people keep a dataset.
package datasetfile

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/prune"
)

// Read is pipeline.ReadDataset.
func Read(r io.Reader) (d question.Dataset, warnings []string, err error) {
	root, err := readJSONFile(r)
	if err != nil {
		return question.Dataset{}, nil, refusal.All(err)
	}
	f := &datasetFile{}
	d = f.dataset(root)
	d.LenientSpec = d.PartitionSpec != ""
	if len(f.problems) > 0 {
		return question.Dataset{}, f.warnings, refusal.All(f.problems...)
	}
	return d, f.warnings, nil
}

var (
	datasetMembers = []string{"resource", "settings", "mappings", "where"}
	labels         = []string{"data_source", "description", "name"}
	settingNames   = []string{"partition_detection", "partition_path", "partition_spec", "partition_timezone", "file_exclusions", "layout"}
	mappingMembers = []string{"type", "path", "format"}
	// selectors are no members, and whoever writes one expects fewer objects, or other ones.
	selectors = []string{
		"since", "until", "from", "to", "start", "end", "after", "before", "filter", "query", "condition", "predicate", "limit", "lookback", "ready", "as_of", "versions",
		"exclude", "excludes", "exclusions", "exclude_staging", "no_default_excludes", "ignore", "include", "file_inclusions", "prefix", "suffix", "pattern", "glob", "keys",
		"timezone", "partitions", "keep_markers", "folders",
	}
)

// maxRemarks bounds the problems, and the warnings, about a file that is no dataset at all.
const maxRemarks = 20

type datasetFile struct {
	problems []error
	warnings []string
}

func (f *datasetFile) refuse(v *jsonValue, want string) {
	if len(f.problems) < maxRemarks {
		f.problems = append(f.problems, fmt.Errorf("line %d: %s must be %s", v.line, v.label(), want))
	}
}

// reject is for a member that would be ignored, and could bear on the selection.
func (f *datasetFile) reject(v *jsonValue, hint string) {
	if len(f.problems) < maxRemarks {
		f.problems = append(f.problems, fmt.Errorf("line %d: %s would be ignored: %s", v.line, v.label(), hint))
	}
}

// selects rejects v if its name is that of a way to select objects.
func (f *datasetFile) selects(v *jsonValue) bool {
	if nearest(v.name, selectors) == "" {
		return false
	}
	f.reject(v, `a dataset selects by "resource", "where" and the setting "file_exclusions": say it with those, or with a flag`)
	return true
}

func (f *datasetFile) ignore(v *jsonValue, hint string) {
	if len(f.warnings) < maxRemarks {
		f.warnings = append(f.warnings, fmt.Sprintf("line %d: %s is ignored: %s", v.line, v.label(), hint))
	}
}

func (f *datasetFile) dataset(root *jsonValue) (d question.Dataset) {
	if root.token != openObject {
		f.refuse(root, `an object, such as {"resource": "s3://bucket/logs/**"}`)
		return d
	}
	for _, v := range root.members {
		switch v.name {
		case "resource":
			d.Resources = f.resources(v)
		case "settings":
			f.settings(v, &d)
		case "where":
			d.Where = f.text(v)
		case "mappings":
			d.Mappings = f.mappings(v)
		default:
			if name := nearest(v.name, settingNames); name != "" {
				f.reject(v, fmt.Sprintf(`put %q inside "settings"`, name))
			} else if !f.misspelled(v, datasetMembers) && !slices.Contains(labels, v.name) && !f.selects(v) {
				f.ignore(v, "a dataset has resource, settings, mappings and where")
			}
		}
	}
	return d
}

func (f *datasetFile) resources(v *jsonValue) []string {
	if v.token == openList {
		return f.texts(v)
	}
	return match.SplitList(f.text(v))
}

func (f *datasetFile) settings(settings *jsonValue, d *question.Dataset) {
	fields := map[string]*string{
		"partition_detection": &d.PartitionDetection, "partition_path": &d.PartitionPath,
		"partition_spec": &d.PartitionSpec, "partition_timezone": &d.PartitionTimezone, "layout": &d.Layout,
	}
	for _, v := range f.object(settings) {
		switch field := fields[v.name]; {
		case field != nil:
			*field = f.text(v)
		case v.name == "file_exclusions":
			d.Exclusions = f.texts(v)
		case nearest(v.name, datasetMembers) != "":
			f.reject(v, fmt.Sprintf(`put %q beside "settings", not inside`, nearest(v.name, datasetMembers)))
		case !f.misspelled(v, settingNames):
			f.selects(v)
		}
	}
}

func (f *datasetFile) mappings(mappings *jsonValue) (columns map[string]prune.Mapping) {
	for _, section := range f.object(mappings) {
		if section.name != "properties" {
			if !f.misspelled(section, []string{"properties"}) && section.token == openObject && !strings.HasPrefix(section.name, "_") {
				f.ignore(section, `columns go inside "properties"`)
			}
			continue
		}
		columns = map[string]prune.Mapping{}
		for _, column := range f.object(section) {
			var m prune.Mapping
			fields := map[string]*string{"type": &m.Type, "path": &m.Path, "format": &m.Format}
			for _, v := range f.object(column) {
				if field := fields[v.name]; field != nil {
					*field = f.text(v)
				} else {
					f.misspelled(v, mappingMembers)
				}
			}
			columns[column.name] = m
		}
	}
	return columns
}

// object, text and texts read a value of one type. A null is the same as no value.
func (f *datasetFile) object(v *jsonValue) []*jsonValue {
	if v.token != openObject && v.token != nil {
		f.refuse(v, "an object in braces")
		return nil
	}
	return v.members
}

func (f *datasetFile) text(v *jsonValue) string {
	s, ok := v.token.(string)
	if !ok && v.token != nil {
		f.refuse(v, "a string in double quotes")
	}
	return s
}

func (f *datasetFile) texts(v *jsonValue) []string {
	if v.token != openList {
		if v.token != nil {
			f.refuse(v, `a list, such as ["**/_*", "**/*.tmp"]`)
		}
		return nil
	}
	list := []string{}
	for _, item := range v.members {
		list = append(list, f.text(item))
	}
	return list
}

// misspelled rejects v if its name is nearly, but not quite, one of names.
func (f *datasetFile) misspelled(v *jsonValue, names []string) bool {
	name := nearest(v.name, names)
	if name == "" || name == v.name {
		return false
	}
	f.reject(v, fmt.Sprintf("did you mean %q?", name))
	return true
}

// nearest returns the one of names that typed is a slip for, or "".
func nearest(typed string, names []string) (best string) {
	plain := strings.NewReplacer("_", "", "-", "", " ", "", ".", "")
	typed = plain.Replace(strings.ToLower(typed))
	least := len(typed)
	for _, name := range names {
		letters := plain.Replace(name)
		if len(typed) > 2*len(letters) {
			continue
		}
		edits := edlib.OSADamerauLevenshteinDistance(typed, letters)
		if len(typed) >= 8 && strings.HasSuffix(letters, typed) { // as in "exclusions"
			edits = min(edits, 1)
		}
		if edits <= 1+len(letters)/8 && edits < least {
			best, least = name, edits
		}
	}
	return best
}
