package remote_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/remote"
)

// MinIO without a KMS answers 501 to every encrypted write, conditional or not.
func TestProbeBlamesConditionsOnlyIfAPlainWritePasses(t *testing.T) {
	for name, plainPasses := range map[string]bool{"no conditions": true, "no encryption": false} {
		m := func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if plainPasses && !conditional(r) {
				return next.Do(r)
			}
			return refuse(r, http.StatusNotImplemented, "NotImplemented")
		}
		bubble(t, name, fakes3.Faults{}, m, func(t *testing.T, _ *fakes3.Server, o remote.Object) {
			if err := o.Probe(t.Context(), false); err == nil || errors.Is(err, remote.ErrNoConditions) != plainPasses {
				t.Errorf("got %v", err)
			}
		})
	}
}
