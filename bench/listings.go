package main

import (
	"cmp"
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved"
)

const (
	// listingMegabytes is the target for --from.
	listingMegabytes = 128
	// inventoryFiles is how many data files an Inventory is dealt out to.
	inventoryFiles = 4
)

// silent is the job of a run that must print nothing.
var silent = job{selects: "no such folder/*"}

// stateRows runs twice with --state. The first round must give every key, and the second none.
func stateRows(b *bench) {
	for _, shape := range []string{"flat", "flowlogs"} {
		b.with(bucket{Shape: shape, Keys: b.keys * 5 / 2}, func(f *fake) {
			path := filepath.Join(b.dir, shape+".state")
			defer os.Remove(path)
			round := b.scan("--at-most-once", "--state", path)
			first := f.run(round, job{sorted: true})
			info, err := os.Stat(path)
			if first.err = cmp.Or(first.err, err); !b.row(shape+", first round", first, memory(first)) {
				return
			}
			second, size := f.run(round, silent), float64(info.Size())
			second.truth = first.truth
			b.row(shape+", second round", second, memory(second),
				show("%s MiB of state", size/(1<<20)), show("%s bytes a key", size/float64(first.Keys)).atMost(100))
		})
	}
}

// fromRows reads saved listings of a bucket, whose keys they must give back.
func fromRows(b *bench) {
	b.with(bucket{Shape: "flat", Keys: 10 * b.keys}, func(f *fake) {
		dir := filepath.Join(b.dir, "listings")
		defer os.RemoveAll(dir)
		table, text := filepath.Join(dir, "list.parquet"), filepath.Join(dir, "list.csv.gz")
		err := errors.Join(os.Mkdir(dir, 0o777), f.run(b.scan("-o", table), silent).err, f.run(b.scan("--from", table, "-o", text), silent).err)
		if err == nil {
			err = b.writeInventory(dir, text)
		}
		if err != nil {
			b.fail("save the listings", err)
			return
		}
		for i, r := range f.compare(b.fewRuns(), b.scan("--from", table), b.scan("--from", text), b.scan("--from", dir)) {
			rate := show("%s million rows a second", float64(r.Keys)/1e6/r.wall.Seconds()).atLeast([]float64{2, 1, 1}[i])
			b.row([]string{"Parquet", "one gzipped CSV", "a CSV Inventory"}[i], r, rate, show("%s MB", r.megabytes()).under(listingMegabytes), requests(r).atMost(0))
		}
	})
}

// writeInventory writes the objects of a listing to dir, as S3 Inventory would.
func (b *bench) writeInventory(dir, from string) error {
	listing, err := saved.Open(b.ctx, from, saved.Options{})
	if err != nil {
		return err
	}
	defer listing.Close()
	type dataFile struct {
		Key  string `json:"key"`
		Size int64  `json:"size"`
		MD5  string `json:"MD5checksum"`
	}
	var files []dataFile
	var finish []func() error
	var writers []io.Writer
	for i := range inventoryFiles {
		name := fmt.Sprint(i, ".csv.gz")
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		sum := md5.New()
		w := gzip.NewWriter(io.MultiWriter(file, sum))
		writers, finish = append(writers, w), append(finish, func() error {
			closeErr := w.Close()
			size, err := file.Seek(0, io.SeekCurrent)
			files = append(files, dataFile{"data/" + name, size, fmt.Sprintf("%x", sum.Sum(nil))})
			return errors.Join(closeErr, err)
		})
	}
	var rows []byte
	err = listing.Read(b.ctx, pipeline.AllFields, func(objects []pipeline.Object) error {
		rows = rows[:0]
		for _, o := range objects {
			rows = fmt.Appendf(rows, `"%s","%s","%d","%s","%s","%s"`+"\n", o.Bucket, strings.ReplaceAll(url.QueryEscape(o.Key), "%2F", "/"),
				o.Size, o.Modified.Format("2006-01-02T15:04:05.000Z"), o.ETag, o.StorageClass)
		}
		writers = append(writers[1:], writers[0])
		_, err := writers[0].Write(rows)
		return err
	})
	for _, end := range finish {
		err = errors.Join(err, end())
	}
	manifest, jsonErr := json.Marshal(map[string]any{
		"sourceBucket": bucketName, "creationTimestamp": "0", "fileFormat": "CSV",
		"fileSchema": "Bucket, Key, Size, LastModifiedDate, ETag, StorageClass", "files": files,
	})
	return errors.Join(err, jsonErr, os.WriteFile(filepath.Join(dir, "manifest.json"), manifest, 0o666))
}
