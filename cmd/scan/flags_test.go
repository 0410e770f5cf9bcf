package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func eachFlag(visit func(*cobra.Command, *pflag.Flag)) {
	root := newRoot()
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) { visit(cmd, f) })
	}
}

func TestEveryFlagIsInTheDocs(t *testing.T) {
	var docs strings.Builder
	for _, text := range pages(t) {
		docs.WriteString(text)
	}
	eachFlag(func(cmd *cobra.Command, f *pflag.Flag) {
		if !f.Hidden && !strings.Contains(docs.String(), "--"+f.Name) {
			t.Errorf("no page mentions %s --%s", cmd.CommandPath(), f.Name)
		}
	})
}
