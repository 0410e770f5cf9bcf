//go:build servers

package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/servers"
)

// runRecipe runs the block of the manual that has a need, with a conda-forge package's program on PATH.
func runRecipe(t *testing.T, need, condaPackage, program string, env []string) string {
	t.Helper()
	path, err := servers.Find(condaPackage, program)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range shellBlock.FindAllStringSubmatch(strings.Join(slices.Collect(maps.Values(pages(t))), "\n"), -1) {
		if strings.HasPrefix(m[1], "# needs "+need+"\n") {
			out, err := runBlock(t, m[1], t.TempDir(), append(env, "PATH="+os.Getenv("PATH")+":"+filepath.Dir(path)))
			if err != nil {
				t.Fatalf("%v:\n%s", err, out)
			}
			return string(out)
		}
	}
	t.Fatal("no recipe needs " + need)
	return ""
}

func storeText(t *testing.T, server *servers.Server, bucket, key, text string) {
	t.Helper()
	if _, err := server.Client().PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(text)}); err != nil {
		t.Fatal(err)
	}
}

// storedText is "" for an object that cannot be read.
func storedText(t *testing.T, server *servers.Server, bucket, key string) string {
	out, err := server.Client().GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return ""
	}
	defer out.Body.Close()
	text, _ := io.ReadAll(out.Body)
	return string(text)
}

func TestTheRecipeUndoesADelete(t *testing.T) {
	server := servers.MinIO(t)
	server.Fill(t, "lake", fakes3.Sorted())
	if _, err := server.Client().PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: new("lake"), VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	}); err != nil {
		t.Fatal(err)
	}
	remove := func(keys ...string) {
		for _, key := range keys {
			if _, err := server.Client().DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: new("lake"), Key: &key}); err != nil {
				t.Fatal(err)
			}
		}
	}
	table := []string{"orders/_delta_log/00000000000000000000.json", "orders/_delta_log/_last_checkpoint", `orders/city=São "P"/a b\.parquet`}
	for _, key := range append(table, "orders/vacuumed.parquet") {
		storeText(t, server, "lake", key, key)
	}
	remove("orders/vacuumed.parquet")
	before := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(before.Add(time.Second)))
	remove(table...)

	out := runRecipe(t, "a deleted folder", "awscli", "aws", append(environmentOf(t, server), "BEFORE="+before.UTC().Format(time.RFC3339)))
	if !strings.Contains(out, "3 missing from B") || storedText(t, server, "lake", "orders/vacuumed.parquet") != "" {
		t.Errorf("it saw or restored something else:\n%s", out)
	}
	for _, key := range table {
		if got := storedText(t, server, "lake", key); got != key {
			t.Errorf("%q holds %q", key, got)
		}
	}
}

func TestTheRecipeMendsAMigration(t *testing.T) {
	old, moved, config := servers.MinIO(t), servers.MinIO(t), ""
	env := slices.DeleteFunc(environmentOf(t, old), func(v string) bool { return strings.HasPrefix(v, "AWS_ENDPOINT_URL=") })
	keys := old.Client().Options().Credentials
	secret, err := keys.Retrieve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, server := range map[string]*servers.Server{"old": old, "new": moved} {
		server.Fill(t, "data", fakes3.Sorted())
		config += fmt.Sprintf("[profile %s]\nendpoint_url = %s\naws_access_key_id = %s\naws_secret_access_key = %s\n", name, server.URL, secret.AccessKeyID, secret.SecretAccessKey)
		for _, setting := range []string{"TYPE=s3", "PROVIDER=Minio", "REGION=us-east-1", "ENDPOINT=" + server.URL, "ACCESS_KEY_ID=" + secret.AccessKeyID, "SECRET_ACCESS_KEY=" + secret.SecretAccessKey} {
			env = append(env, "RCLONE_CONFIG_"+strings.ToUpper(name)+"_"+setting)
		}
	}
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	names := []string{"good", "dir/corrupt file", "_SUCCESS"}
	for _, name := range names {
		storeText(t, old, "data", "in/"+name, "right")
	}
	storeText(t, moved, "data", "moved/good", "right")
	storeText(t, moved, "data", "moved/dir/corrupt file", "wrong")

	if out := runRecipe(t, "a migration", "rclone", "rclone", append(env, "AWS_CONFIG_FILE="+path)); !strings.Contains(out, "1 missing from B, 1 different; 1 the same") {
		t.Errorf("it saw something else:\n%s", out)
	}
	for _, name := range names {
		if got := storedText(t, moved, "data", "moved/"+name); got != "right" {
			t.Errorf("%q holds %q", name, got)
		}
	}
}
