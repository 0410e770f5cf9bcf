package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

// A savedFlags is the flags that name a saved listing, and say how to take it.
type savedFlags struct{ flag, path, format, root string }

func (s *savedFlags) add(f *pflag.FlagSet, flag, usage string) {
	s.flag = flag
	f.Var(flags.Path(&s.path), flag, usage)
	f.StringVar(&s.format, flag+"-format", "", "read --"+flag+" as `NAME`: "+strings.Join(saved.Formats(), ", "))
	f.Var(flags.Path(&s.root), flag+"-root", "the `FOLDER`, as s3://bucket/folder/, that the names in --"+flag+" are relative to")
}

func (q *query) addFrom(cmd *cobra.Command) {
	cli.Group(cmd, "Select", func(f *pflag.FlagSet) {
		q.from.add(f, "from", "ask a saved listing or S3 Inventory at `PATH`, local or in a bucket, and do not list")
		f.BoolVar(&q.Options.FromComplete, "from-complete", false, "take a saved listing that does not record what it covers to hold all that is asked")
	})
}

// source returns the listing, or nil if none is named. With no client it makes no request.
func (s savedFlags) source(cmd *cobra.Command, client *s3.Client, effort lister.Options, con *console) (pipeline.Listing, error) {
	switch {
	case s.path == "" && s.format+s.root != "":
		return nil, cli.Usagef("--%s-format and --%[1]s-root need --%[1]s PATH", s.flag)
	case s.path == "":
		return nil, nil
	case client == nil && strings.Contains(s.path, "://"):
		return saved.Unopened(s.path), nil
	}
	return s.open(cmd, client, effort, con)
}

// open opens the listing until the command ends, and says how old an Inventory is.
func (s savedFlags) open(cmd *cobra.Command, client *s3.Client, effort lister.Options, con *console) (*saved.Listing, error) {
	path := s.path
	if path == "-" {
		path = "/dev/stdin"
	}
	listing, err := saved.Open(cmd.Context(), path, saved.Options{Format: s.format, Root: s.root, Client: client, Effort: effort, Parquet: parquet.RowGroups})
	if errors.Is(err, fs.ErrNotExist) && '0' <= path[0] && path[0] <= '9' && !strings.ContainsAny(path, "./") {
		return nil, cli.Usagef("%w: --from takes a saved listing; for a time, give --since", err)
	} else if err != nil {
		return nil, err
	}
	cobra.OnFinalize(func() { _ = listing.Close() }) // it was only read
	if i := listing.Inventory(); i != nil {
		con.tell("scan: the Inventory of %q was made %s, at %s", i.Bucket, humanize.Time(i.Created), i.Created.Format(time.RFC3339))
		if i.Unchecked {
			con.warn(fmt.Sprintf("%q has no manifest.checksum beside it, so only its data files are verified", i.Manifest))
		}
	}
	return listing, nil
}
