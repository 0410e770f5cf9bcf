package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/fakes3/servers"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

const bucketURI = "s3://" + bucketName + "/"

// A tool is a program that lists.
type tool struct {
	name string
	// argv is the program with its arguments, and env what to add to its environment.
	argv, env []string
	// target, if set, returns the last arguments: those that say what to list.
	target func(job) []string
	// missing is why the tool cannot run, if it cannot.
	missing error
	// needsCuts has the fake write where each page begins.
	needsCuts bool
	// users marks a program of the user's, which gets the user's environment.
	users bool
	// read, if set, gives the list from a finished run. Otherwise it is on standard output, a key
	// or a URI on each line.
	read func(firstLine []byte) (tally, error)
}

func resource(j job) []string { return []string{j.uri() + j.glob} }

// scan is the command at its default effort. Nothing is excluded, since no peer excludes anything.
func (b *bench) scan(flags ...string) tool {
	return tool{name: "scan", argv: append([]string{b.scanPath, "--no-default-excludes", "--keep-markers"}, flags...), target: resource}
}

// scanToFile is scan with -o. The file is read back after the run, off its time.
func (b *bench) scanToFile(name string) tool {
	path := filepath.Join(b.dir, name)
	t := b.scan("-o", path)
	t.read = func([]byte) (list tally, _ error) {
		listing, err := saved.Open(b.ctx, path, saved.Options{Parquet: parquet.RowGroups})
		if err != nil {
			return list, err
		}
		err = listing.Read(b.ctx, pipeline.FieldKey, func(objects []pipeline.Object) error {
			for _, o := range objects {
				list.add(xxhash.Sum64String(o.Key))
			}
			return nil
		})
		return list, errors.Join(err, listing.Close(), os.Remove(path))
	}
	return t
}

// role is this program as one of the processes that main knows.
func role(name string, args ...string) tool {
	self, err := os.Executable()
	return tool{name: name, missing: err, argv: append([]string{self}, args...), env: []string{roleVariable + "=" + name}}
}

// library is package pipeline with a consumer that only hashes the keys.
func library() tool {
	t := role("library")
	t.target, t.read = resource, func(line []byte) (list tally, err error) {
		err = json.Unmarshal(line, &list)
		return list, err
	}
	return t
}

func listInLibrary(uri string) error {
	ctx := context.Background()
	client, err := pipeline.NewClient(ctx, pipeline.Access{})
	if err != nil {
		return err
	}
	scan, err := pipeline.New(client, pipeline.Dataset{Resources: []string{uri}, Exclusions: []string{}}, pipeline.Options{KeepMarkers: true})
	if err != nil {
		return err
	}
	var t tally
	for object, err := range scan.Objects(ctx) {
		if err != nil {
			return err
		}
		t.add(xxhash.Sum64String(object.Key))
	}
	return json.NewEncoder(os.Stdout).Encode(t)
}

// peer is a program that need not be installed.
func peer(name, program string, args ...string) tool {
	path, err := servers.Find(program, program)
	return tool{name: name, missing: err, argv: append([]string{path}, args...)}
}

// s5cmd lists a whole bucket, whatever the glob: its own patterns cannot say what ours do.
func s5cmd() tool { return peer("s5cmd", "s5cmd", "ls", "--show-fullpath", bucketURI+"*") }

func rcloneFlat() tool { return rclone("rclone flat", "--fast-list") }
func rcloneWalk() tool { return rclone("rclone walk", "--disable", "ListR", "--checkers", "256") }

func rclone(name string, mode ...string) tool {
	t := peer(name, "rclone", append([]string{"lsf", "-R", "--files-only", "--use-server-modtime", "fake:" + bucketName}, mode...)...)
	t.target = func(j job) []string {
		if j.glob == everything {
			return nil
		}
		return []string{"--include", "/" + j.glob}
	}
	return t
}
