package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/fakes3"
)

// fakeBehaviour is the flags that say how the fake answers.
type fakeBehaviour struct {
	opts    fakes3.Options
	likeAWS bool
	faults  []string
	body    string
}

func (b *fakeBehaviour) add(cmd *cobra.Command) {
	cli.Group(cmd, "Behaviour", func(set *pflag.FlagSet) {
		set.Func("like", "take the latencies, limits and Server header that no other flag gives from `SERVER`: aws", func(name string) error {
			if b.likeAWS = strings.EqualFold(name, "aws"); !b.likeAWS {
				return errors.New("give aws; for the quirks of other servers, give --faults dialect=NAME")
			}
			return nil
		})
		set.DurationVar(&b.opts.Latency, "latency", 0, "the `TIME` that every request takes, such as 80ms")
		set.Var(flags.Duration(&b.opts.LatencyP99), "latency-p99", "give the latency a long tail, with this `TIME` as its 99th percentile")
		set.Var(flags.Duration(&b.opts.ProbeLatency), "probe-latency", "the `TIME` for one key; a listing takes longer with each, up to --latency")
		set.Var(flags.Path(&b.body), "body", "give every object the content, size and MD5 of `FILE`")
		set.Func("bandwidth", "the `RATE` that all replies share, such as 10Mbit or 50MB, a second", b.setBandwidth)
		set.Func("workers", "work on `N` requests at once; the others queue", countUpTo(&b.opts.Workers, 1e6))
		set.Func("max-connections", "accept `N` connections; the others wait", countUpTo(&b.opts.MaxConnections, 1e6))
		set.Func("page-size", "at most `N` entries in a page (default 1000)", countUpTo(&b.opts.PageSize, 1e9))
		set.StringArrayVar(&b.faults, "faults", nil, "a `LIST` of faults, such as slowdown=30%,slow=2%,slow-by=1s; repeats")
		set.StringVar(&b.opts.ServerHeader, "server-header", "", "send this `TEXT` as the Server header")
		set.BoolVar(&b.opts.Hierarchical, "hierarchical", false, "give the Azure account a hierarchical namespace")
		set.BoolVar(&b.opts.StockListing, "stock-listing", false, "list with gofakes3's own, slower, handler")
	})
}

func countUpTo(n *int, most int) func(string) error {
	return func(text string) (err error) {
		if *n, err = fakes3.ParseCount(text); err != nil || *n < 1 || *n > most {
			return fmt.Errorf("give a whole number from 1 to %s, such as 100 or 20k", humanize.Comma(int64(most)))
		}
		return nil
	}
}

func (b *fakeBehaviour) setBandwidth(text string) error {
	text, bits := strings.CutSuffix(strings.TrimSuffix(text, "/s"), "bit")
	n, err := humanize.ParseBytes(text)
	if bits {
		n /= 8
	}
	// 10M and 10Mb could be either bits or bytes.
	if err != nil || bits == strings.HasSuffix(text, "B") || n < 1 || n > 1e15 {
		return errors.New("give bits or bytes a second, such as 10Mbit or 50MB")
	}
	b.opts.Bandwidth = int64(n)
	return nil
}

// readBody refuses what it could not hold, such as a device that never ends.
func readBody(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<30) {
		return nil, fmt.Errorf("%q is not a plain file of up to 1 GiB: give one such as sample.json.gz", path)
	}
	return os.ReadFile(path)
}

func (b *fakeBehaviour) options(given func(flag string) bool) (fakes3.Options, error) {
	o, faults := b.opts, b.faults
	if b.likeAWS {
		aws := fakes3.LikeAWS()
		if !given("latency") {
			o.Latency = aws.Latency
		}
		if !given("server-header") {
			o.ServerHeader = aws.ServerHeader
		}
		aws = aws.WithLatency(o.Latency)
		o.LatencyP99, o.ProbeLatency = cmp.Or(o.LatencyP99, aws.LatencyP99), cmp.Or(o.ProbeLatency, aws.ProbeLatency)
		o.BusyRate, o.ConnectLatency, o.RequestsPerConnection = aws.BusyRate, aws.ConnectLatency, aws.RequestsPerConnection
		faults = append([]string{aws.Faults.String()}, faults...)
	}
	var err error
	o.Faults, err = fakes3.ParseFaults(strings.Join(faults, ","))
	errs := []error{err}
	if b.body != "" {
		if o.Body, err = readBody(b.body); err != nil {
			errs = append(errs, fmt.Errorf("--body: %w", err))
		}
	}
	for _, check := range []struct {
		wrong bool
		text  string
	}{
		{o.Latency < 0, "--latency is negative: give a time such as 80ms"},
		{given("latency-p99") && (o.Latency == 0 || o.LatencyP99 <= o.Latency), "--latency-p99 needs a --latency below it, as in --latency 80ms --latency-p99 300ms"},
		{given("probe-latency") && o.ProbeLatency > o.Latency, "--probe-latency needs a --latency above it, as in --latency 80ms --probe-latency 20ms"},
		{o.Workers > 0 && o.Latency == 0, "--workers limits nothing without a latency: add one, such as --latency 80ms"},
		{o.PageSize > 1000, "--page-size is more than S3 ever sends: give 1 to 1000"},
	} {
		if check.wrong {
			errs = append(errs, errors.New(check.text))
		}
	}
	return o, errors.Join(errs...)
}
