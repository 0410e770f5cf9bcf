package saved

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// maxDocument holds the manifest of 300,000 data files, which is about a million million objects.
const maxDocument = 64 << 20

// maxValues bounds what a document becomes in memory, however short its values are.
const maxValues = 1_500_000

const (
	symlinkName  = "symlink.txt"
	indexName    = "index.json"
	planName     = "plan.json"
	manifestName = "manifest.json"
	checksumName = "manifest.checksum"
)

// reportName is that of the folder of one report. Such names sort by time.
var reportName = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d-\d\dZ$`)

// A document names the files of a listing. It is the index of a job, or an Inventory's manifest.
type document struct {
	index
	manifest
	Version json.RawMessage `json:"version"`
}

type index struct {
	Plan     string          `json:"plan"`
	Format   string          `json:"format"`
	Versions bool            `json:"versions"`
	Coverage json.RawMessage `json:"coverage"`
	Parts    []struct {
		Name   string `json:"name"`
		Size   int64  `json:"size"`
		SHA256 string `json:"sha256"`
	} `json:"parts"`
}

type manifest struct {
	SourceBucket      string      `json:"sourceBucket"`
	DestinationBucket string      `json:"destinationBucket"`
	CreationTimestamp json.Number `json:"creationTimestamp"`
	FileFormat        string      `json:"fileFormat"`
	FileSchema        string      `json:"fileSchema"`
	Files             []struct {
		Key  string `json:"key"`
		Size int64  `json:"size"`
		MD5  string `json:"MD5checksum"`
	} `json:"files"`
}

func namedAsDocument(path string) bool {
	name := filepath.Base(path)
	return name == manifestName || name == indexName
}

// locate returns the path of a file as it is, and for a folder the document to follow.
func (l *Listing) locate(ctx context.Context, dir string) (string, error) {
	switch info, err := l.place.Stat(ctx, dir); {
	case errors.Is(err, fs.ErrNotExist): // in S3, a folder is no object
	case err != nil:
		return "", failed(dir, err)
	case !info.Folder && l.options.Format == "" && filepath.Base(dir) == checksumName:
		return l.place.Join(dir, "../"+manifestName), nil
	case !info.Folder && l.options.Format == "" && filepath.Base(dir) == symlinkName:
		return l.reportOf(ctx, dir)
	case !info.Folder:
		l.written = info.Modified
		return dir, nil
	}
	for _, name := range []string{indexName, manifestName, planName} {
		switch found, err := l.exists(ctx, l.place.Join(dir, name)); {
		case found && name == planName:
			return "", fmt.Errorf("the job in %q has no %s, so its list may not be complete: commit it first", dir, indexName)
		case found || err != nil:
			return l.place.Join(dir, name), err
		}
	}
	reports, err := l.place.Folders(ctx, dir)
	if err != nil {
		return "", failed(dir, err)
	}
	reports = slices.DeleteFunc(reports, func(name string) bool { return !reportName.MatchString(name) })
	slices.Sort(reports)
	for _, name := range slices.Backward(reports) {
		if complete, err := l.exists(ctx, l.place.Join(dir, name+"/"+checksumName)); complete || err != nil {
			return l.place.Join(dir, name+"/"+manifestName), err
		}
	}
	if len(reports) > 0 {
		return "", fmt.Errorf("no report in %q is complete: none has a %s", dir, checksumName)
	}
	return "", refusal.Errorf("the folder %q holds no listing: give a file, a committed job, or the folder of an Inventory that has reports such as 2024-03-15T01-00Z/", dir)
}

var hiveFolder = regexp.MustCompile(`dt=(\d{4}-\d\d-\d\d)-(\d\d-\d\d)[/\\]symlink\.txt$`)

// reportOf returns the manifest of the report that a symlink.txt belongs to. Only that has the columns and checksums.
func (l *Listing) reportOf(ctx context.Context, symlink string) (string, error) {
	folder := "../"
	if m := hiveFolder.FindStringSubmatch(symlink); m != nil {
		folder = "../../../" + m[1] + "T" + m[2] + "Z/"
	}
	at := l.place.Join(symlink, folder+manifestName)
	if found, err := l.exists(ctx, at); found || err != nil {
		return at, err
	}
	return "", refusal.Errorf("%q names an Inventory's data files, and its manifest is not at %q: give the report's manifest.json", symlink, at)
}

// follow takes the listing's files from the document at a path.
func (l *Listing) follow(ctx context.Context, at string, r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
	if err != nil {
		return err
	}
	if len(data) > maxDocument {
		return refusal.Errorf("it is no list of JSON lines with uri or key, and a manifest has at most %d MiB", maxDocument>>20)
	}
	if bytes.Count(data, []byte{','}) > maxValues {
		return refusal.Errorf("it is no list of JSON lines with uri or key, and a manifest has at most %d values", maxValues)
	}
	var d document
	err = json.Unmarshal(data, &d)
	switch {
	case err != nil && namedAsDocument(at):
		return fmt.Errorf("it is cut or damaged: %w", err)
	case err == nil && otherInventory.Match(data):
		return refusal.Errorf("it is the manifest of an inventory of Google Cloud Storage or Azure, and only S3's are read: list the bucket, and save that with -o")
	case err == nil && d.FileFormat != "":
		return l.followManifest(ctx, at, d.manifest)
	case err == nil && d.Plan != "" && d.Parts != nil:
		if string(d.Version) != "1" {
			return refusal.Errorf("the index has version %.20s, and this program reads 1", d.Version)
		}
		return l.followIndex(at, d.index)
	}
	return refusal.Errorf(`it is JSON, but neither an Inventory's manifest, a job's index, nor an object a line such as {"uri":"s3://bucket/key"}`)
}

func (l *Listing) followIndex(at string, x index) error {
	var known *format // for those that keys could disguise
	switch name, _, _ := strings.Cut(x.Format, "."); name {
	case "long":
		return refusal.Of(errLong)
	case "key":
		known = nameLines(rows.Key, '\n', true)
	case "uri":
		known = nameLines(rows.URI, '\n', true)
	case "s3batch":
		known = batchManifest(",", '\n')
	}
	if known != nil && x.Versions {
		return refusal.Of(rows.ErrVersions)
	} else if known != nil {
		l.fields = known.layout.Fields()
	}
	coverage, err := record.ReadCoverage(string(x.Coverage))
	if err != nil {
		return err
	}
	l.distinct, l.coverage = true, coverage
	for _, p := range x.Parts {
		if !fs.ValidPath(p.Name) {
			return fmt.Errorf("it is damaged: the part %q is not in the job's folder", p.Name)
		}
		l.files = append(l.files, file{l.place.Join(at, "../"+p.Name), known, &checksum{p.Size, sha256.New, p.SHA256}})
	}
	return nil
}

func (l *Listing) followManifest(ctx context.Context, at string, m manifest) error {
	var known *format
	switch strings.ToLower(m.FileFormat) {
	case "csv":
		var err error
		if known, err = (&table{comma: ",", names: strings.Split(m.FileSchema, ",")}).format('\n', decodeKey); err != nil {
			return fmt.Errorf("its fileSchema is damaged: %w", errors.Unwrap(err))
		}
		l.fields = known.layout.Fields()
	case "parquet":
		if l.options.Parquet == nil {
			return errNoParquet
		}
	default:
		return refusal.Errorf("the Inventory is in the format %.20q, which is not read: have S3 write it as CSV or Parquet", m.FileFormat)
	}
	created, err := m.CreationTimestamp.Int64()
	if err != nil || m.Files == nil {
		return errors.New("it is damaged: it lacks its creationTimestamp or its files")
	}
	l.distinct, l.inventory = true, &Inventory{Manifest: at, Bucket: m.SourceBucket, Created: time.UnixMilli(created).UTC()}
	if len(m.Files) == 0 {
		return nil
	}
	pathOf, err := l.findData(ctx, at, m)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, f := range m.Files {
		data := pathOf(f.Key)
		if seen[data] {
			return fmt.Errorf("it is damaged: it names the file %q twice", f.Key)
		}
		seen[data] = true
		l.files = append(l.files, file{data, known, &checksum{f.Size, md5.New, f.MD5}})
	}
	return nil
}

// verifyManifest reports whether the file is a manifest with a checksum to verify it by.
func (l *Listing) verifyManifest(ctx context.Context, at string) (bool, error) {
	if filepath.Base(at) != manifestName {
		return false, nil
	}
	name := l.place.Join(at, "../"+checksumName)
	sum, err := l.place.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, failed(name, err)
	}
	defer sum.Close()
	want, err := io.ReadAll(text.Decode(io.LimitReader(sum, headSize)))
	if err != nil {
		return false, failed(name, err)
	}
	f, err := l.place.Open(ctx, at)
	if err != nil {
		return false, err
	}
	defer f.Close()
	_, err = io.Copy(io.Discard, &verifier{f, md5.New(), strings.TrimSpace(string(want))})
	return true, err
}

// findData returns the way from a data file's key to its path: that by which the first is found.
// It is where S3 puts it, or else where people do when they copy a report.
func (l *Listing) findData(ctx context.Context, at string, m manifest) (func(key string) string, error) {
	in := func(dir string) func(string) string {
		return func(key string) string { return l.place.Join(at, dir+path.Base(key)) }
	}
	ways := []func(string) string{in("../../data/"), in("../data/"), in("../")}
	if blob.IsAddress(at) {
		inBucket := func(bucket string) func(string) string {
			return func(key string) string { return match.JoinURI(bucket, key) }
		}
		own, _, _ := match.SplitURI(at)
		ways = slices.Insert(ways, 0, inBucket(own))
		if _, named, ok := strings.Cut(m.DestinationBucket, ":::"); ok && named != own && bucketName.MatchString(named) {
			ways = append(ways, inBucket(named))
		}
	} else {
		ways = append(ways, func(key string) string { return l.place.Join(at, ".."+path.Clean("/"+key)) })
	}
	first := m.Files[0].Key
	for _, pathOf := range ways {
		if found, err := l.exists(ctx, pathOf(first)); found || err != nil {
			return pathOf, err
		}
	}
	return nil, fmt.Errorf("its data file is missing: there is no %q, nor such a file beside the manifest", ways[0](first))
}

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

var otherInventory = regexp.MustCompile(`"(?:report_shards_file_names|inventoryCompletionTime)"\s*:`)
