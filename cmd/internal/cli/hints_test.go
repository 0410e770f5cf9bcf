package cli

import (
	"strings"
	"testing"

	"github.com/aws/smithy-go"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/lister"
)

func TestADenialNamesTheRightOfItsOperation(t *testing.T) {
	for operation, right := range map[string]string{
		"ListParts": "kms:Decrypt", "ListMultipartUploads": "s3:ListBucketMultipartUploads", "CreateSession": "s3express:CreateSession", "UploadPart": "s3:PutObject",
	} {
		if got := hints(new(pflag.FlagSet), &smithy.OperationError{OperationName: operation, Err: lister.ErrDenied}); len(got) != 1 || !strings.Contains(got[0], right) {
			t.Errorf("%s: %q", operation, got)
		}
	}
}
