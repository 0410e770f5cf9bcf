//go:build servers && unix

package main

import (
	"path/filepath"
	"testing"

	"github.com/s3scan/s3scan/fakes3/servers"
)

func TestDocsWithDuckDB(t *testing.T) {
	duckdb, err := servers.Find("duckdb-cli", "duckdb")
	if err != nil {
		t.Fatal(err)
	}
	runDocs(t, "duckdb", filepath.Dir(duckdb))
}

// The load lab's ingestion job takes 100 seconds.
func TestDocsWithRclone(t *testing.T) {
	rclone, err := servers.Find("rclone", "rclone")
	if err != nil {
		t.Fatal(err)
	}
	runDocs(t, "rclone", filepath.Dir(rclone))
}
