package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// otherNames maps the flags of similar programs to ours.
var otherNames = map[string]string{
	"anonymous": "no-sign-request", "json": "format", "workers": "concurrency", "numworkers": "concurrency",
	"parallel": "concurrency", "jobs": "concurrency", "max-items": "limit", "print0": "null", "after": "since",
	"from": "since", "before": "until", "to": "until", "summarize": "stats", "max-depth": "depth", "group-by": "by",
	"order-by": "sort-by", "desc": "reverse", "dirs-only": "folders",
}

// otherWays holds how we say what similar programs have a flag for.
var otherWays = []struct{ flags, ours string }{
	{"recursive r R", `the pattern selects, and ** crosses folders, as in: scan 's3://bucket/dir/**'`},
	{"include name", `the pattern selects, as in: scan 's3://bucket/dir/**/*.csv'`},
	{"prefix bucket", `the resource holds it, as in: scan 's3://bucket/prefix*'`},
	{"newer-than newer max-age mtime", `for the time of upload, write --where '_file.modified > NOW() - 7 days'`},
	{"older-than older min-age", `for the time of upload, write --where '_file.modified < NOW() - 7 days'`},
	{"min-size larger larger-than size", `write --where '_file.size >= 10MB'`},
	{"max-size smaller smaller-than", `write --where '_file.size <= 10MB'`},
	{"regex regexp", `write --where '_file.name RLIKE "part-[0-9]+[.]csv"'`},
	{"storage-class", `write --where '_file.storage_class == "GLACIER"'`},
	{"all-versions s3-versions", `write --versions`},
	{"version-at s3-version-at", `write --as-of TIME`},
	{"count", `du counts objects and bytes, as in: scan du s3://bucket/dir/`},
	{"human-readable humanize long l", `'scan ls', 'scan du' and 'scan --format long' give times and sizes for people`},
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s %q: %w", e.GetFlag().Name, e.GetValue(), e.Unwrap())
	}
	e, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed, dashes := e.GetSpecifiedName(), "--"
	if short := e.GetSpecifiedShortnames(); short != "" {
		typed, dashes = strings.SplitN(short, "=", 2)[0], "-"
	}
	unknown := fmt.Sprintf("unknown flag %s%s", dashes, typed)
	for _, way := range otherWays {
		if slices.Contains(strings.Fields(way.flags), typed) {
			return fmt.Errorf("%s: %s", unknown, way.ours)
		}
	}
	var owners []string
	for _, other := range append([]*cobra.Command{cmd.Root()}, cmd.Root().Commands()...) {
		if f := other.Flags().Lookup(typed); f != nil && !f.Hidden && cmd.Flags().Lookup(typed) == nil {
			owners = append(owners, "'"+other.CommandPath()+"'")
		}
	}
	if len(owners) > 0 {
		return fmt.Errorf("%s: it belongs to %s", unknown, strings.Join(owners, ", "))
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	near := nearest(typed, names)
	if name := otherNames[typed]; cmd.Flags().Lookup(name) != nil {
		near = []string{name}
	}
	if len(near) > 0 {
		return fmt.Errorf("%s: did you mean --%s?", unknown, strings.Join(near, " or --"))
	}
	return errors.New(unknown)
}

// UnknownCommand returns the error for a word that is no subcommand of cmd, with the nearest
// that is.
func UnknownCommand(cmd *cobra.Command, word string) error {
	names := commandNames(cmd)
	if near := nearest(word, names); len(near) > 0 {
		return Usagef("unknown command %q: did you mean '%s %s'?", word, cmd.CommandPath(), near[0])
	}
	return Usagef("unknown command %q: give one of %s", word, strings.Join(names, ", "))
}

// IsNearCommand reports whether word looks like a mistyped subcommand of cmd.
func IsNearCommand(cmd *cobra.Command, word string) bool {
	return len(nearest(word, commandNames(cmd))) > 0
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

// nearest returns the names that typed is most likely meant for: those within a few slips of
// it, or else those that contain it.
func nearest(typed string, names []string) (near []string) {
	const maxTyped = 64
	if typed = strings.ToLower(typed); len(typed) < 2 || len(typed) > maxTyped {
		return nil
	}
	best := 1 + len(typed)/5
	for _, name := range names {
		if d := edlib.OSADamerauLevenshteinDistance(typed, name); d < best {
			best, near = d, []string{name}
		} else if d == best {
			near = append(near, name)
		}
	}
	if near == nil && len(typed) > 2 {
		for _, name := range names {
			if strings.Contains(name, typed) || len(name) > 3 && strings.HasPrefix(typed, name) {
				near = append(near, name)
			}
		}
	}
	return near
}
