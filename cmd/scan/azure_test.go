package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/s3scan/s3scan/fakes3"
)

// The script runs on both kinds of account.
func TestSweepAzure(t *testing.T) {
	t.Parallel()
	var table, names []string
	for day := range 3 * 365 {
		folder := time.Date(2022, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("t/year=2006/month=01/day=02/")
		table = append(table, folder+"a.parquet", folder+"b.csv")
	}
	for i := range 1500 {
		first, second := []rune("a\ue000\uff5e😀\U00010000")[i%5], []rune("\uffee😀z")[i%3]
		names = append(names, fmt.Sprintf("%c%02d%c%d", first, i%40, second, i))
	}
	for name, hierarchical := range map[string]bool{"flat": false, "hierarchical": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files: []string{"testdata/azure.txtar"}, Cmds: scriptCommands, RequireExplicitExec: true,
				Condition: func(condition string) (bool, error) { return condition == name, nil },
				Setup: func(env *testscript.Env) error {
					server := listen(env.T(), fakes3.Options{Hierarchical: hierarchical, PageSize: 100})
					env.Defer(server.Close)
					server.AddBucket("lake", fakes3.Sorted(table...))
					server.AddBucket("names", fakes3.Sorted(names...))
					server.AddBucket("out", nil)
					env.Values[serverKey{}] = server
					env.Vars = append(env.Vars, environment(server, env.WorkDir)...)
					return nil
				},
			})
		})
	}
}
