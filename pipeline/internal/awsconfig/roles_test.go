package awsconfig

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
)

// A hostCatcher notes where a request would go, and sends nothing.
type hostCatcher struct{ host string }

func (c *hostCatcher) Do(r *http.Request) (*http.Response, error) {
	c.host = r.URL.Host
	return nil, context.Canceled
}

func TestARoleIsAssumedAtTheGeneralEndpoint(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	const role = "role_arn = arn:aws:iam::111122223333:role/r\n"
	if err := os.WriteFile(file, []byte("[profile web]\n"+role+"web_identity_token_file = "+file+"\n[profile role]\n"+role+
		"source_profile = keys\n[profile keys]\naws_access_key_id = K\naws_secret_access_key = dummy\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name) // the SDK tells an empty variable from none
		}
	}
	t.Setenv("AWS_CONFIG_FILE", file)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file+".absent")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	for _, want := range []string{"127.0.0.1:1", "127.0.0.1:2"} {
		for _, profile := range []string{"role", "web"} {
			var catcher hostCatcher
			cfg, err := Access{Profile: profile, Region: "us-east-1"}.load(t.Context(), new(roles), config.WithHTTPClient(&catcher), config.WithRetryMaxAttempts(1))
			if err != nil {
				t.Fatal(err)
			}
			if _, err := cfg.Credentials.Retrieve(t.Context()); !errors.Is(err, context.Canceled) || catcher.host != want {
				t.Errorf("the profile %s asks %q, want %s: %v", profile, catcher.host, want, err)
			}
		}
		t.Setenv("AWS_ENDPOINT_URL_STS", "http://127.0.0.1:2")
	}
}
