package awsconfig

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/auth"
	smithyendpoints "github.com/aws/smithy-go/endpoints"
)

// endpoints is the SDK's resolver, asked once for each bucket. Its rules read no key or prefix.
type endpoints struct{ known sync.Map }

// endpointKey is all else that the rules read.
type endpointKey struct {
	bucket, region, endpoint string
	switches                 [11]bool
}

func (e *endpoints) ResolveEndpoint(ctx context.Context, p s3.EndpointParameters) (smithyendpoints.Endpoint, error) {
	if arn.IsARN(aws.ToString(p.Bucket)) {
		p.ForcePathStyle = aws.Bool(false) // an access point cannot be addressed so
	}
	key := endpointKey{bucket: aws.ToString(p.Bucket), region: aws.ToString(p.Region), endpoint: aws.ToString(p.Endpoint)}
	for i, on := range [len(key.switches)]*bool{
		p.UseFIPS, p.UseDualStack, p.ForcePathStyle, p.Accelerate, p.UseGlobalEndpoint, p.UseObjectLambdaEndpoint, p.DisableAccessPoints,
		p.DisableMultiRegionAccessPoints, p.UseArnRegion, p.UseS3ExpressControlEndpoint, p.DisableS3ExpressSessionAuth,
	} {
		key.switches[i] = aws.ToBool(on)
	}
	known, ok := e.known.Load(key)
	if !ok {
		found, err := s3.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, p)
		if err != nil {
			return found, err
		}
		known, _ = e.known.LoadOrStore(key, found)
	}
	return detach(known.(smithyendpoints.Endpoint)), nil
}

// detach copies what the SDK goes on to change.
func detach(e smithyendpoints.Endpoint) smithyendpoints.Endpoint {
	clone := func(from *smithy.Properties) (to smithy.Properties) {
		to.SetAll(from)
		return to
	}
	e.Properties = clone(&e.Properties)
	if shared, ok := auth.GetAuthOptions(&e.Properties); ok {
		own := make([]*auth.Option, len(shared))
		for i, o := range shared {
			own[i] = &auth.Option{SchemeID: o.SchemeID, IdentityProperties: clone(&o.IdentityProperties), SignerProperties: clone(&o.SignerProperties)}
		}
		auth.SetAuthOptions(&e.Properties, own)
	}
	return e
}
