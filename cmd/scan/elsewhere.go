package main

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/pipeline"
)

// elsewhere is the flags that give a second client, which is the scan's but for what they say.
type elsewhere struct {
	pipeline.Access
	endpoint *pflag.Flag
}

func (e *elsewhere) add(f *pflag.FlagSet, prefix, of string) {
	f.StringVar(&e.Profile, prefix+"-profile", "", "the `NAME` of the profile for "+of)
	f.StringVar(&e.Region, prefix+"-region", "", "the `REGION` of "+of)
	f.StringVar(&e.EndpointURL, prefix+"-endpoint-url", "", "the `URL` of the server of "+of+"; '' for the default")
	e.endpoint = f.Lookup(prefix + "-endpoint-url")
}

// client returns nil if the scan's own will do.
func (e *elsewhere) client(cmd *cobra.Command, scan *query) (*s3.Client, error) {
	q := query{access: scan.access, demo: scan.demo}
	if e.endpoint.Changed {
		q.access.EndpointURL, q.demo = e.EndpointURL, false
	}
	if e.Profile != "" {
		q.access.Profile, q.access.NoSignRequest = e.Profile, false
		endpoint, region := placeOf(cmd.Context(), e.Profile)
		if q.access.Region = cmp.Or(region, q.access.Region); endpoint != "" && !e.endpoint.Changed {
			q.access.EndpointURL, q.demo = endpoint, false
		}
	}
	if q.access.Region = cmp.Or(e.Region, q.access.Region); q.access == scan.access && q.demo == scan.demo {
		return nil, nil
	}
	return q.client(cmd)
}

// placeOf returns what a profile itself names, which goes before what is meant for the scan's own client.
func placeOf(ctx context.Context, profile string) (endpoint, region string) {
	env, _ := config.NewEnvConfig() // making the client reports the faults of both
	shared, _ := config.LoadSharedConfigProfile(ctx, profile, func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles = []string{cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())}
		o.CredentialsFiles = []string{cmp.Or(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename())}
	})
	endpoint, _, _ = shared.GetServiceBaseEndpoint(ctx, s3.ServiceID)
	return cmp.Or(endpoint, shared.BaseEndpoint), shared.Region
}
