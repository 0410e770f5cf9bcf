package shard

import (
	"strconv"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// An Index is the result of a job, as index.json holds it. Readers follow it, and never the
// folder of parts, which may hold strays.
type Index struct {
	Version int    `json:"version"`
	Plan    string `json:"plan"` // the plan's ID
	Format  string `json:"format"`
	// Versions says that each object of the parts has one.
	Versions bool `json:"versions,omitempty"`
	// Objects, Bytes and Digest are the sums over the parts.
	Objects int64  `json:"objects"`
	Bytes   int64  `json:"bytes"`
	Digest  Digest `json:"digest"`
	// Requests counts the listing requests of the attempts that count.
	Requests int64 `json:"requests"`
	// Coverage is the job's question and time, by which a reader refuses a wider one.
	Coverage *record.Coverage `json:"coverage,omitempty"`
	// Parts holds no empty part. Neither they nor the objects in them are in key order.
	Parts []Part `json:"parts"`
}

// A Part is one file of the result.
type Part struct {
	// Name is its path below the job's, with slashes; see [Job.Path].
	Name string `json:"name"`
	// Size and SHA256 are of the file, as it is stored.
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Objects, Bytes and Digest are of the objects that it lists.
	Objects int64  `json:"objects"`
	Bytes   int64  `json:"bytes"`
	Digest  Digest `json:"digest"`
}

// A Digest is a [pipeline.Stats] Digest. In JSON it is hexadecimal, since many readers would round
// so large a number.
type Digest uint64

// MarshalText writes 16 hexadecimal digits.
func (d Digest) MarshalText() ([]byte, error) { return []byte(hexadecimal(uint64(d))), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*d = Digest(n)
	return err
}

// Path returns the file or the s3:// address that a part is.
func (j *Job) Path(p Part) string { return j.store.path(p.Name) }
