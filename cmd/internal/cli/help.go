package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

const (
	groupAnnotation = "group"
	leadAnnotation  = "lead"

	// Footer is the key in a command's Annotations of the text that ends its help.
	Footer = "footer"
)

// Group calls define to add flags to cmd, and lists them under a heading in its help. Headings
// and flags keep the order in which they were added.
func Group(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	set := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	set.SortFlags, cmd.Flags().SortFlags = false, false
	define(set)
	set.VisitAll(func(f *pflag.Flag) {
		_ = set.SetAnnotation(f.Name, groupAnnotation, []string{heading}) // the flag exists
		cmd.Flags().AddFlag(f)
		if c, ok := f.Value.(interface{ Choices() []string }); ok {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(c.Choices(), cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

// GroupOf returns the heading that Group gave a flag, or "".
func GroupOf(f *pflag.Flag) string { return strings.Join(f.Annotations[groupAnnotation], "") }

// Lead also shows one of cmd's flags near the top of its help, with a line of its own.
func Lead(cmd *cobra.Command, name, line string) {
	cmd.Flags().Lookup(name).Annotations[leadAnnotation] = []string{line}
}

// Width returns the columns of the terminal that w is, or 0 if it is none.
func Width(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok {
		return 0
	}
	raw, err := f.SyscallConn()
	if err != nil {
		return 0
	}
	width := 0
	_ = raw.Control(func(fd uintptr) { // a closed file is no terminal
		if term.IsTerminal(int(fd)) {
			if width, _, _ = term.GetSize(int(fd)); width <= 0 {
				width = 80
			}
		}
	})
	return width
}

// A page is a text of help.
type page struct {
	strings.Builder
	width int
}

func newPage(cmd *cobra.Command) *page {
	return &page{width: min(cmp.Or(Width(cmd.OutOrStdout()), 100), 100)}
}

func (p *page) section(heading, body string) {
	if body = strings.Trim(body, "\n"); body != "" {
		fmt.Fprintf(p, "\n%s:\n%s\n", heading, body)
	}
}

// flags returns the rows of those that lead, and of all by their headings.
func (p *page) flags(cmd *cobra.Command) (lead string, headings []string, rows map[string]string) {
	rows = map[string]string{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		heading := cmp.Or(GroupOf(f), "Flags")
		if !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
		rows[heading] += flagRow(f, usageOf(f), p.width)
		for _, line := range f.Annotations[leadAnnotation] {
			lead += flagRow(f, line, p.width)
		}
	})
	return lead, headings, rows
}

// allTopics is the topic that has every other.
const allTopics = "flags"

// helpCommand shows the help of a command, or the flags under one of the root's headings.
func helpCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{Use: "help [COMMAND | TOPIC]", Short: "Explain a command, or the flags of a topic", RunE: func(cmd *cobra.Command, args []string) error {
		p, topic := newPage(cmd), strings.Join(args, " ")
		_, headings, rows := p.flags(root)
		for _, heading := range headings {
			if topic == allTopics || strings.EqualFold(topic, heading) {
				p.section(heading+" flags of "+root.Name(), rows[heading])
			}
		}
		text := p.String()
		if about, rest, err := root.Find(args); err == nil && len(rest) == 0 {
			help(about, nil)
		} else if text = strings.TrimPrefix(text, "\n"); text == "" {
			return Usagef("there is no help on %q: give a command, or %s or %s", topic, strings.ToLower(strings.Join(headings, ", ")), allTopics)
		}
		_, err := io.WriteString(cmd.OutOrStdout(), text)
		return err
	}}
}

func help(cmd *cobra.Command, _ []string) {
	b := newPage(cmd)
	width, section := b.width, b.section
	b.WriteString(Wrap("", strings.TrimSuffix(cmd.Short, ".")+".", width) + "\n")
	section("Examples", wrapCommands(cmd.Example, width))
	usage := Wrap("  ", cmd.UseLine(), width)
	var commands strings.Builder
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			commands.WriteString(Wrap(fmt.Sprintf("  %-12s", sub.Name()), sub.Short, width) + "\n")
		}
	}
	if commands.Len() > 0 {
		usage += "\n  " + cmd.CommandPath() + " COMMAND ..."
	}
	section("Usage", usage)
	if cmd.Long != "" {
		b.WriteString("\n" + reflow(strings.TrimSpace(cmd.Long), width) + "\n")
	}

	lead, headings, rows := b.flags(cmd)
	section("Most used", lead)
	section("Commands", commands.String())
	if lead != "" { // then all of them would be too many
		topics := strings.ToLower(strings.Join(headings, ", "))
		section("More flags", Wrap("  ", fmt.Sprintf("'%s help TOPIC' has those for %s; '%[1]s help %[3]s' has them all.", cmd.Name(), topics, allTopics), width))
		headings = nil
	}
	for _, heading := range headings {
		section(heading, rows[heading])
	}
	if footer := cmd.Annotations[Footer]; footer != "" {
		b.WriteString("\n" + reflow(footer, width) + "\n")
	}
	_, _ = io.WriteString(cmd.OutOrStdout(), b.String()) // cobra takes no error from here
}

// flagSyntax returns a flag as it is typed, such as "-o, --output PATH".
func flagSyntax(f *pflag.Flag) string {
	syntax := "--" + f.Name
	if f.Shorthand != "" {
		syntax = "-" + f.Shorthand + ", " + syntax
	}
	if value, _ := pflag.UnquoteUsage(f); value != "" && f.NoOptDefVal == "" {
		syntax += " " + value
	}
	return syntax
}

func usageOf(f *pflag.Flag) string {
	_, usage := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return usage
}

func flagRow(f *pflag.Flag, usage string, width int) string {
	const column = 30
	lead := fmt.Sprintf("%-*s", column, "  "+flagSyntax(f)+"  ")
	if len(lead) > column && width-column >= minRoom {
		return strings.TrimRight(lead, " ") + "\n" + Wrap(strings.Repeat(" ", column), usage, width) + "\n"
	}
	return Wrap(lead, usage, width) + "\n"
}
