package question

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Fingerprint returns an xxhash of what selects the objects, of which the times, Superset and Strict are no
// part. Questions with one fingerprint have the same jobs. Stored files have it: see [Question.Former].
func (q *Question) Fingerprint() string {
	globs := make([]string, len(q.Exclusions))
	for i, p := range q.Exclusions {
		globs[i] = p.String()
	}
	return q.fingerprint(globs)
}

func (q *Question) fingerprint(exclusions []string) string {
	var text []byte
	add := func(fields ...string) {
		text = binary.AppendUvarint(text, uint64(len(fields)))
		for _, field := range fields {
			text = append(binary.AppendUvarint(text, uint64(len(field))), field...)
		}
	}
	d, o := q.Dataset, q.Options
	for _, src := range q.Asked() {
		add(src.identity()...)
	}
	for _, glob := range exclusions {
		add("exclusion", glob)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Mappings)) {
		m := d.Mappings[name]
		add("mapping", name, m.Type, m.Path, m.Format)
	}
	add("partitions", layoutIdentity(d.Layout), strings.ToLower(d.PartitionDetection), d.PartitionPath, d.PartitionSpec, d.PartitionTimezone)
	add("filter", q.where(), o.Filter, o.Since, o.Until)
	add("kinds", strconv.FormatBool(o.KeepMarkers), strconv.FormatBool(o.Folders), "0") // the stored formats have a place for a limit
	if o.ListsVersions() {
		add("versions", o.AsOf)
	}
	return fmt.Sprintf("%016x", xxhash.Sum64(text))
}

// Start returns the cursors of a pass that has listed nothing yet.
func (q *Question) Start() []record.Share {
	shares := make([]record.Share, len(q.Sources))
	for job, src := range q.Sources {
		shares[job] = record.Share{Job: job, Work: src.Work()}
	}
	return shares
}
