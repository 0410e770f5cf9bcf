package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

type explain struct {
	dryRun
	keys []string
}

func newExplain() *cobra.Command {
	var e explain
	cmd := &cobra.Command{
		Use:   "explain [flags] [RESOURCE...]",
		Short: "Say what a scan would list and skip, and why, with no request",
		Example: `  scan explain s3://audit/ --layout cloudtrail --since 6h
  scan explain 's3://logs/access/**' --where 'year == 2024' --key access/year=2023/month=01/a.parquet`,
		Long: "It takes every flag of a scan.",
		RunE: e.run,
	}
	e.addFlags(cmd)
	cli.Group(cmd, "Explain", func(f *pflag.FlagSet) {
		f.StringArrayVar(&e.keys, "key", nil, "say if this `KEY` or address is kept, and by which rule; repeats")
	})
	return cmd
}

func (e *explain) run(cmd *cobra.Command, args []string) error {
	scan, err := e.compile(cmd, args)
	if err != nil {
		return err
	}
	width := cli.Width(cmd.OutOrStdout())
	var parts []string
	if len(e.keys) == 0 {
		others := sheet{width: width}
		for _, resource := range scan.Explain() {
			if resource.Optional {
				others.add("also looks for", match.JoinURI(resource.Bucket, resource.Prefix+resource.Pattern))
			} else {
				parts = append(parts, resourceText(resource, width))
			}
		}
		others.add("reads", e.reads())
		parts[len(parts)-1] += others.String()
	}
	var errs []error
	for _, key := range e.keys {
		decision, err := scan.ExplainKey(key)
		parts, errs = append(parts, decisionText(key, decision, width)), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	_, err = io.WriteString(cmd.OutOrStdout(), cli.Tame(redact.Text(strings.Join(parts, "\n"))))
	return err
}

// reads says what the scan takes in place of the bucket's current objects, or "".
func (e *explain) reads() string {
	switch {
	case e.from.path != "":
		return fmt.Sprintf("the saved listing %q, and lists nothing", e.from.path)
	case e.Options.AsOf != "":
		return "every version, and keeps each key's as of " + e.Options.AsOf
	case e.Options.Versions:
		return "every version and delete marker"
	}
	return ""
}

// A sheet is lines of values, the first of each kind with its label.
type sheet struct {
	strings.Builder
	width int // to wrap at, or zero
}

const labelWidth = 16

func (s *sheet) add(label string, values ...string) {
	for _, v := range values {
		if v != "" {
			s.WriteString(cli.Wrap(fmt.Sprintf("%-*s", labelWidth, label), v, s.width) + "\n")
			label = ""
		}
	}
}

func resourceText(e pipeline.Explanation, width int) string {
	s := sheet{width: width}
	if address := match.JoinURI(e.Bucket, e.Prefix); e.Pattern == "" {
		s.add("object", address)
	} else {
		s.add("listing prefix", address)
	}
	s.add("pattern", e.Pattern)
	s.add("exclusions", strings.Join(e.Exclusions, "  "))
	s.add("layout", e.Layout)
	if s.add("keys begin", e.Keys...); e.Keys == nil {
		s.add("template", e.Template)
	}
	s.add("spec", e.Spec)
	s.add("filter", e.Filter)
	s.add("window", e.Windows...)
	longest := 0
	for _, level := range e.Levels {
		longest = max(longest, utf8.RuneCountInString(level.Folder))
	}
	var levels []string
	for _, level := range e.Levels {
		levels = append(levels, cli.Wrap(fmt.Sprintf("%-*s  ", longest, level.Folder), level.Action, width-labelWidth))
	}
	s.add("folders", levels...)
	for _, note := range e.Notes {
		s.add("note", note)
	}
	return s.String()
}

func decisionText(key string, v pipeline.Decision, width int) string {
	s := sheet{width: width}
	if v.Kept {
		s.add("kept", strconv.Quote(key))
	} else {
		s.add("dropped", strconv.Quote(key))
	}
	s.add("because", v.Rule)
	var values []string
	for _, p := range v.Partitions {
		if p.Null {
			values = append(values, p.Name+"=null")
		} else {
			values = append(values, p.Name+"="+strconv.Quote(p.Value))
		}
	}
	s.add("path keys", strings.Join(values, "  "))
	return s.String()
}
