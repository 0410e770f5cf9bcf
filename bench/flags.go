package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
)

// labKeys is few enough for a client that lists one page after another.
const labKeys = 100_000

func countFlag(n *int, name string, value int, usage string) {
	*n = value
	flag.Func(name, usage, func(text string) (err error) {
		*n, err = fakes3.ParseCount(text)
		return err
	})
}

// parseFlags returns the groups to run.
func (b *bench) parseFlags() ([]group, error) {
	flag.Func("client", "`NAME=COMMAND` to run beside scan, in a shell; it lists "+bucketURI+" and prints a key or an address a line; repeats", b.addClient)
	flag.Func("sweep", "run at each of several `values`: concurrency=8,64,256, which a client reads from $CONCURRENCY, or latency=10ms,80ms; repeats", b.addSweep)
	countFlag(&b.runs, "runs", 3, "the `number` of interleaved runs of a row; the slowest groups make a third as many (default 3)")
	countFlag(&b.keys, "keys", standardKeys, "the `number` of keys in a bucket; larger and smaller rows keep their proportion (default 2M; 100k with -client or -sweep)")
	countFlag(&b.peerKeys, "peer-keys", 120_000, "the `number` of keys in a bucket that may be listed page after page (default 120k)")
	flag.Func("shapes", "comma-separated `names`, for your clients and the groups shapes and peers: "+strings.Join(shapes.Names(), ", ")+", random-SEED", func(names string) error {
		b.shapes = strings.Split(names, ",")
		return nil
	})
	flag.StringVar(&b.keysFile, "keys-file", "", "a local `file`: a saved listing, an Inventory or a key a line, in place of the shapes")
	flag.DurationVar(&b.latency, "latency", standardLatency, "time that a request takes")
	flag.DurationVar(&b.latencyP99, "latency-p99", 0, "give the latency a long tail, with this 99th percentile")
	like := flag.String("like", "", "aws sets the latencies and the rate limit of that `server`, as for scan fake")
	flag.StringVar(&b.faults, "faults", "", "faults for every row but the floor's, as for scan fake")
	flag.BoolVar(&b.tls, "tls", false, "use HTTPS in every row")
	flag.DurationVar(&b.timeout, "timeout", 10*time.Minute, "time after which one run is stopped")
	flag.StringVar(&b.scanPath, "scan", "", "the scan `program` to measure (default: built from this tree)")
	flag.StringVar(&b.chartPath, "chart", filepath.Join("bin", "bench.svg"), "the `file` for the chart")
	flag.StringVar(&b.jsonPath, "json", filepath.Join("bin", "bench.json"), "the `file` for the rows as JSON")
	flag.Usage = usage
	flag.Parse()

	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	if b.inLab() && !given["keys"] {
		b.keys = labKeys
	}
	b.noTargets = b.keysFile != ""
	chosen, err := b.choose(flag.Args())
	if b.keysFile != "" && (given["shapes"] || given["keys"]) {
		err = errors.Join(err, errors.New("-keys-file is served whole: give it without -shapes and -keys"))
	}
	return chosen, errors.Join(err, b.imitate(*like), b.validate())
}

// imitate takes what the flags leave open from a real server, in proportion to the latency.
func (b *bench) imitate(server string) error {
	switch server {
	case "":
	case "aws":
		aws := fakes3.LikeAWS().WithLatency(b.latency)
		b.latencyP99, b.likeAWS = cmp.Or(b.latencyP99, aws.LatencyP99), true
		b.faults = aws.Faults.String() + "," + b.faults
	default:
		return fmt.Errorf("unknown server %q: give -like aws", server)
	}
	return nil
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: go run ./bench [flags] -client 'NAME=COMMAND'...\n       go run ./bench [flags] [GROUP...]\n\nGroups, all by default or for \"table\":")
	for _, g := range groups {
		fmt.Fprintf(os.Stderr, "  %-9s %s\n", g.name, g.about)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

// inLab reports whether the run answers a question of the user's, and none of the project's.
func (b *bench) inLab() bool {
	return b.clients != nil || b.sweeps != nil || b.keysFile != "" && flag.NArg() == 0
}

func (b *bench) choose(names []string) ([]group, error) {
	switch {
	case b.inLab() && len(names) > 0:
		return nil, fmt.Errorf("unexpected %q: -client and -sweep take no group, and a command goes in quotes, as in -client 'mine=./list --all'", names[0])
	case b.inLab():
		return []group{lab}, nil
	case len(names) == 0 || slices.Contains(names, "table"):
		return groups, nil
	}
	var chosen []group
	for _, name := range names {
		i := slices.IndexFunc(groups, func(g group) bool { return g.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown group %q: flags come first, and -help lists the groups", name)
		}
		chosen = append(chosen, groups[i])
	}
	return chosen, nil
}

func (b *bench) validate() error {
	_, err := fakes3.ParseFaults(b.faults)
	errs := []error{err}
	for _, name := range b.shapes {
		_, err := shapes.New(name, 0)
		errs = append(errs, err)
	}
	if b.keys < 100 || b.peerKeys < 1 || b.runs < 1 || b.latency <= 0 {
		errs = append(errs, errors.New("give at least 100 keys, 1 peer key, 1 run and a latency above zero, such as -keys 100k -runs 5 -latency 20ms"))
	}
	if b.latencyP99 != 0 && b.latencyP99 <= b.latency {
		errs = append(errs, errors.New("-latency-p99 must be above -latency, as in -latency 80ms -latency-p99 300ms"))
	}
	return errors.Join(errs...)
}
