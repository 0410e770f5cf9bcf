//go:build servers

package saved_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3/servers"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
	parquetout "github.com/s3scan/s3scan/pipeline/output/parquet"
)

func TestFilesThatDuckDBWrote(t *testing.T) {
	duckdb, err := servers.Find("duckdb-cli", "duckdb")
	must(t, err)
	dir, want := t.TempDir(), append(sample.Awkward(), sample.Logs(0, 5000)...)
	ours := put(t, filepath.Join(dir, "ours.parquet"), encoded(t, parquetout.Format{}, want))
	const inventory = `bucket, key, 'v' AS version_id, true AS is_latest, false AS is_delete_marker, size,
		modified::TIMESTAMP::TIMESTAMP_MS AS last_modified_date, etag AS e_tag, storage_class`
	for _, c := range []struct{ name, columns, options string }{
		{"plain.parquet", "*", "FORMAT parquet"},
		{"groups.parquet", "* EXCLUDE (bucket, key)", "COMPRESSION zstd, ROW_GROUP_SIZE 2048"},
		{"v2.parquet", "*", "PARQUET_VERSION v2, COMPRESSION gzip"},
		{"types.parquet", "* REPLACE (size::DOUBLE AS size, modified::TIMESTAMP::TIMESTAMP_NS AS modified)", "COMPRESSION uncompressed"},
		{"text.parquet", "* REPLACE (size::VARCHAR AS size, modified::VARCHAR AS modified)", "COMPRESSION lz4"},
		{"inventory.parquet", inventory, "FORMAT parquet"},
		{"all.csv", "*", "HEADER"},
		{"semicolons.csv.gz", inventory, "DELIMITER ';'"},
		{"all.jsonl.zst", "*", "FORMAT json"},
	} {
		path := filepath.Join(dir, c.name)
		query := fmt.Sprintf("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'; COPY (SELECT %s FROM '%s') TO '%s' (%s)", c.columns, ours, path, c.options)
		if out, err := exec.CommandContext(t.Context(), duckdb, "-c", query).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", c.name, err, out)
		}
		options := withParquet
		if c.name == "semicolons.csv.gz" { // under an Inventory's columns, a key with a + has two readings
			if got := told(path, options); !strings.Contains(got, "may be URL-encoded") {
				t.Errorf("%s: got %.200q", c.name, got)
			}
			options.Format = "csv"
		}
		expect(t, path, options, pipeline.AllFields, want)
	}
}
