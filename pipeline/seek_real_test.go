//go:build servers

package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/servers"
	"github.com/s3scan/s3scan/pipeline"
)

// seek asks for a window in a flat folder, which takes a delimiter other than the slash. The first
// name fills a page, which is as far as some servers then look.
func seek(t *testing.T, server *servers.Server) {
	const format = ".2006-01-02-15."
	big := flatLogs{[]string{"logs/E1", "logs/E3"}, format, utc(t, "2025"), time.Hour, 65 * 24, 1}
	small := flatLogs{[]string{"logs/E2", "logs/E2-", "logs/E4"}, format, utc(t, "2025-03-01"), time.Hour, 24, 1}
	others := fakes3.Sorted("logs/E2/a.b", "logs/index.html", "logs/notes")
	every := func(string) bool { return true }
	server.Fill(t, "seek", fakes3.Sorted(slices.Concat(keysWhere(big, every), keysWhere(small, every), keysWhere(others, every))...))
	from, to := utc(t, "2025-03-01T10"), utc(t, "2025-03-01T15")
	for name, server := range map[string]*servers.Server{"direct": server, "hidden": server.Hidden(t)} {
		for resource, want := range map[string][]string{
			"s3://seek/logs/":     slices.Concat(big.between(from, to), small.between(from, to)),
			"s3://seek/logs/E3.*": big.between(from, to)[5:],
		} {
			s, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{resource}, Layout: "cloudfront"},
				pipeline.Options{Since: "2025-03-01T10:00", Until: "2025-03-01T15:00", Strict: true})
			if err != nil {
				t.Fatal(err)
			}
			expectKeys(t, mustKeys(t, s), want...)
			t.Logf("%s, %s: %d requests, %d keys listed", name, resource, s.Report().Requests, s.Report().Listed)
		}
	}
}
