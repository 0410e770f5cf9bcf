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
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

// A reading is the flags that say how to take a saved listing.
type reading struct{ format, root string }

func (r *reading) add(f *pflag.FlagSet, from string) {
	f.StringVar(&r.format, from+"-format", "", "read --"+from+" as `NAME`: "+strings.Join(saved.Formats(), ", "))
	f.Var(flags.Path(&r.root), from+"-root", "the `FOLDER`, as s3://bucket/folder/, that the names in --"+from+" are relative to")
}

// check refuses the flags without the listing that they are for.
func (r reading) check(path, from string) error {
	if path == "" && r != (reading{}) {
		return cli.Usagef("--%s-format and --%[1]s-root need --%[1]s PATH", from)
	}
	return nil
}

func (q *query) addFrom(cmd *cobra.Command) {
	cli.Group(cmd, "Select", func(f *pflag.FlagSet) {
		f.Var(flags.Path(&q.from), "from", "ask a saved listing or S3 Inventory at `PATH`, local or in a bucket, and do not list")
		q.fromAs.add(f, "from")
		f.BoolVar(&q.Options.FromComplete, "from-complete", false, "take a saved listing that does not record what it covers to hold all that is asked")
	})
}

// openFrom puts the listing of --from, if there is one, in the options. With no client it makes no request.
func (q *query) openFrom(cmd *cobra.Command, client *s3.Client, con *console) (err error) {
	if err := q.fromAs.check(q.from, "from"); err != nil {
		return err
	}
	if client == nil && strings.Contains(q.from, "://") {
		q.Options.From = saved.Unopened(q.from)
	} else if q.from != "" {
		q.Options.From, err = openListing(cmd, q.from, q.fromAs, client, q.Options.Effort, con)
	}
	return err
}

// openListing opens one until the command ends, and says how old an Inventory is.
func openListing(cmd *cobra.Command, path string, as reading, client *s3.Client, effort lister.Options, con *console) (*saved.Listing, error) {
	if path == "-" {
		path = "/dev/stdin"
	}
	listing, err := saved.Open(cmd.Context(), path, saved.Options{Format: as.format, Root: as.root, Client: client, Effort: effort, Parquet: parquet.RowGroups})
	if errors.Is(err, fs.ErrNotExist) && '0' <= path[0] && path[0] <= '9' && !strings.ContainsAny(path, "./") {
		return nil, cli.Usagef("%w: --from takes a saved listing; for a time, give --since", err)
	} else if err != nil {
		return nil, err
	}
	cobra.OnFinalize(func() { _ = listing.Close() }) // it was only read
	if i := listing.Inventory(); i != nil && !con.quiet {
		con.say(fmt.Sprintf("scan: the Inventory of %q was made %s, at %s", i.Bucket, humanize.Time(i.Created), i.Created.Format(time.RFC3339)))
		if i.Unchecked {
			con.warn(fmt.Sprintf("%q has no manifest.checksum beside it, so only its data files are verified", i.Manifest))
		}
	}
	return listing, nil
}
