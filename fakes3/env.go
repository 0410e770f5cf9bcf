package fakes3

import (
	"os"
	"slices"
	"strings"
)

// Env returns the settings, as NAME=value, by which the AWS CLI and SDKs, s5cmd and rclone find
// a server at url, and so do clients of Google Cloud Storage. For rclone it is the remote "fake:". A caFile that is not empty is where they
// find its [Server.Certificate].
func Env(url, caFile string) []string {
	env := []string{
		"AWS_ENDPOINT_URL=" + url, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake", "AWS_EC2_METADATA_DISABLED=true",
		// A service's own endpoint wins over the general one, which not every SDK applies to STS.
		"AWS_ENDPOINT_URL_S3=" + url, "AWS_ENDPOINT_URL_STS=" + url, "AWS_DEFAULT_REGION=us-east-1",
		"S3_ENDPOINT_URL=" + url,
		"STORAGE_EMULATOR_HOST=" + url, "RCLONE_GCS_ENDPOINT=" + url + "/storage/v1/", "RCLONE_GCS_ANONYMOUS=true",
		"RCLONE_S3_ENDPOINT=" + url, "RCLONE_S3_PROVIDER=Other", "RCLONE_S3_ENV_AUTH=true",
		"RCLONE_S3_LIST_VERSION=2", "RCLONE_CONFIG_FAKE_TYPE=s3",
		"AZURE_STORAGE_CONNECTION_STRING=" + AzureConnection(url),
		"RCLONE_AZUREBLOB_ENDPOINT=" + url + "/" + AzureAccount, "RCLONE_AZUREBLOB_ACCOUNT=" + AzureAccount, "RCLONE_AZUREBLOB_KEY=" + azureKey,
	}
	if caFile != "" {
		env = append(env, "AWS_CA_BUNDLE="+caFile, "RCLONE_CA_CERT="+caFile)
	}
	return env
}

// foreignSettings begin the names of the settings that can lead a client to another server or account.
var foreignSettings = []string{"AWS_", "AZURE_", "RCLONE_AZUREBLOB_", "S3_", "BOTO_", "FSSPEC_S3", "DUCKDB_S3_", "RCLONE_CONFIG", "RCLONE_S3_", "STORAGE_EMULATOR_", "GOOGLE_", "CLOUDSDK_", "RCLONE_GCS_"}

// Isolate returns an environment, such as [os.Environ], without the endpoints, credentials and
// configuration files of those clients, and with no proxy for loopback. With [Env] added, it
// keeps a program from reaching a real account by accident.
func Isolate(environ []string) []string {
	var kept []string
	direct := []string{"127.0.0.1", "::1"}
	for _, setting := range environ {
		name, value, _ := strings.Cut(setting, "=")
		switch name = strings.ToUpper(name); {
		case name == "NO_PROXY":
			direct = append(direct, value)
		case !slices.ContainsFunc(foreignSettings, func(start string) bool { return strings.HasPrefix(name, start) }):
			kept = append(kept, setting)
		}
	}
	noProxy := strings.Join(direct, ",")
	if slices.Contains(direct, "*") {
		noProxy = "*" // which means every host only when it stands alone
	}
	return append(kept, "NO_PROXY="+noProxy, "no_proxy="+noProxy,
		"AZURE_TOKEN_CREDENTIALS=EnvironmentCredential", // and not the CLI's, or the machine's
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "BOTO_CONFIG="+os.DevNull, "RCLONE_CONFIG="+os.DevNull)
}
