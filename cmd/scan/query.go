package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/pipeline"
)

// A query is the flags that every scanning subcommand has: which objects, and how to get them.
type query struct {
	flags.Selection
	access pipeline.Access
	demo   bool
	files  elsewhere
	from   savedFlags
}

// addFlags adds the flags of a query, and those of own after Select and Prune.
func (q *query) addFlags(cmd *cobra.Command, own func()) {
	q.Add(cmd)
	q.addFrom(cmd)
	cli.Group(cmd, "Select", func(f *pflag.FlagSet) {
		f.BoolVar(&q.Options.Versions, "versions", false, "take every version and delete marker of each key")
		f.Var(flags.Moment(&q.Options.AsOf), "as-of", "take the version that each key had at this `TIME`: a date, a time, or a span back")
	})
	own()
	q.addAccess(cmd)
	flags.AddEffort(cmd, &q.Options.Effort)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

func (q *query) addAccess(cmd *cobra.Command) {
	flags.AddAccess(cmd, &q.access, &q.Options.Effort)
	cli.Group(cmd, "Access", func(f *pflag.FlagSet) { q.files.add(f, "files", "scan's own s3:// files, if not the scan's") })
	q.addDemo(cmd)
}

func (q *query) addDemo(cmd *cobra.Command) {
	cli.Group(cmd, "Access", func(f *pflag.FlagSet) {
		f.BoolVar(&q.demo, "demo", false, "use the built-in buckets: no network, no credentials")
	})
}

func (q *query) client(cmd *cobra.Command) (*s3.Client, error) {
	if q.Options.Effort.Drivers = q.drivers(cmd.Flags().Args()...); !q.demo {
		return flags.NewClient(cmd, q.access, func(warning string) { newConsole(cmd).warn(warning) })
	}
	if q.access.EndpointURL != "" {
		return nil, cli.Usagef("--demo is a server of its own: give it or --endpoint-url")
	}
	server := fakes3.New(fakes3.Options{})
	server.AddDemo(time.Now())
	return server.Client(), nil
}

// drivers returns those for a scan of the addresses among names.
func (q *query) drivers(names ...string) driver.Set {
	access := q.access
	access.NoSignRequest = access.NoSignRequest || q.demo
	set := flags.Drivers(access, q.Options.Effort, names...)
	if q.demo { // its client reaches the demo's account in process, and the user's credentials stay out
		flags.ServeAzure(set, azure.Options{Access: driver.Access{Endpoint: "http://127.0.0.1/" + fakes3.AzureAccount}, SAS: "sig=demo-signature"})
	}
	return set
}

// connect returns the scan's client, and puts that of the job's own files in the options if it is another.
func (q *query) connect(cmd *cobra.Command) (*s3.Client, error) {
	client, err := q.client(cmd)
	if err == nil {
		q.Options.Files, err = q.files.client(cmd, q)
	}
	if format, path := cmd.Flag("format"), cmd.Flag("output"); err == nil && format != nil && path != nil {
		err = q.checkManifest(format.Value.String(), path.Value.String())
	}
	return client, err
}

// open makes the scan, without a request unless --from needs one.
func (q *query) open(cmd *cobra.Command, args []string, con *console) (*pipeline.Scan, error) {
	client, clientErr := q.connect(cmd)
	q.warnOfEncryption(cmd, con)
	scan, err := q.compile(cmd, args, client, con)
	return scan, errors.Join(err, clientErr)
}

// compile makes the scan. The client is nil for one that will not run.
func (q *query) compile(cmd *cobra.Command, args []string, client *s3.Client, con *console) (*pipeline.Scan, error) {
	if err := checkStdin(cmd); err != nil {
		return nil, err
	}
	dataset, warnings, err := q.Dataset(cmd, args)
	con.doubt(warnings...)
	if err != nil {
		return nil, err
	}
	q.Options.Effort.Logger, q.Options.Effort.Drivers = con.log, q.drivers(slices.Concat(dataset.Resources, dataset.Keys)...)
	if q.Options.From, err = q.from.source(cmd, cmp.Or(q.Options.Files, client), q.Options.Effort, con); err != nil {
		return nil, err
	}
	if q.WholeFolders && client != nil {
		if dataset, err = dataset.FindFolders(cmd.Context(), client, q.Options); err != nil {
			return nil, err
		}
	}
	scan, err := pipeline.New(client, dataset, q.Options)
	if err != nil {
		return nil, err
	}
	con.warn(scan.Report().Warnings...)
	return scan, nil
}

// flagsWhere returns those of the named flags that cmd has, and whose value passes.
func flagsWhere(cmd *cobra.Command, passes func(string) bool, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		f := cmd.Flags().Lookup(name)
		return f == nil || !passes(f.Value.String())
	})
}

// checkStdin refuses two readers of standard input, of which the second would find an empty list.
func checkStdin(cmd *cobra.Command) error {
	isStdin := func(path string) bool { return path == "-" || path == "/dev/stdin" }
	if readers := flagsWhere(cmd, isStdin, "dataset", "from", "other-from"); len(readers) > 1 {
		return cli.Usagef("--%s and --%s cannot both read standard input: give one a file", readers[0], readers[1])
	}
	return nil
}

func (q *query) warnOfEncryption(cmd *cobra.Command, con *console) {
	inS3 := func(path string) bool {
		return strings.HasPrefix(strings.ToLower(path), "s3") && strings.Contains(path, "://")
	}
	if q.access.SSE+q.access.SSEKMSKeyID != "" && len(flagsWhere(cmd, inS3, "output", "state", "hints")) == 0 {
		con.warn("nothing is encrypted: --sse and --sse-kms-key-id are for what scan itself writes to an s3:// address")
	}
}
