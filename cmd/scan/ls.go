package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/browse"
)

type ls struct{ query }

func newLs() *cobra.Command {
	var l ls
	cmd := &cobra.Command{
		Use:   "ls [flags] [s3://BUCKET/FOLDER/]",
		Short: "Show the buckets, or the folders and files of one level",
		Example: `  scan ls --demo
  scan ls --demo s3://logs/access/`,
		Long: `It is for people, and takes no patterns and hides nothing. Without a final slash, it shows
the names that start so.`,
		RunE:              l.run,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags.AddReadAccess(cmd, &l.access, &l.Options.Effort)
	l.addDemo(cmd)
	flags.AddSomeEffort(cmd, &l.Options.Effort, "max-rps", "max-requests", "request-timeout", "retry-for") // the others are for parallel listing
	return cmd
}

func (l *ls) run(cmd *cobra.Command, args []string) error {
	var bucket, prefix string
	var err error
	switch {
	case len(args) > 1:
		return cli.Usagef("ls shows one level: give one address, as in: scan ls s3://bucket/dir/")
	case len(args) == 1 && args[0] != "s3://":
		if bucket, prefix, err = match.SplitURI(args[0]); err != nil {
			if strings.Contains(args[0], "://") {
				return cmp.Or(flags.RefusePath(args[0]), cli.Usagef("%v", strings.NewReplacer("/*.csv", "/", "/**", "/").Replace(err.Error())))
			}
			return cli.Usagef("%q is not the address of a bucket or folder: write it as s3://bucket/dir/ or file:///dir/", args[0])
		}
	}
	browser, err := l.browser(cmd)
	if err != nil {
		return err
	}
	out, found := newConsole(cmd).results(), false
	show := func(entries []browse.Entry) error {
		found = found || len(entries) > 0
		return browse.Write(out, entries)
	}
	if bucket == "" {
		err = browser.Buckets(cmd.Context(), show)
	} else {
		err = browser.Level(cmd.Context(), bucket, prefix, show)
	}
	switch {
	case bucket == "" && errors.Is(err, lister.ErrDenied):
		return cli.WithHint(err, "this needs s3:ListAllMyBuckets; without it, name a bucket, as in: scan ls s3://bucket/")
	case err != nil || found:
		return err
	case bucket == "":
		return fmt.Errorf("%w: there are no buckets", pipeline.ErrEmpty)
	case strings.ContainsAny(prefix, "*?[{"):
		return cli.Usagef("ls takes no pattern, and no name starts with %q: leave out the word ls, as in: scan 's3://bucket/dir/*.csv'", prefix)
	}
	return fmt.Errorf("%w: there is nothing at %q", pipeline.ErrEmpty, args[0])
}

func (l *ls) browser(cmd *cobra.Command) (browse.Browser, error) {
	client, err := l.client(cmd)
	if err != nil {
		return browse.Browser{}, err
	}
	connected, err := lister.New(client, l.Options.Effort)
	if err != nil {
		return browse.Browser{}, cli.Usagef("%w", err)
	}
	return browse.Browser{Conn: connected.Conn(), Lister: connected, RequestPayer: l.Options.Effort.RequestPayer}, nil
}
