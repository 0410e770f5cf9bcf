package awsconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gopkg.in/ini.v1"
)

// s3Settings are those under "s3 =" in a profile, which the AWS CLI reads and the SDK does not.
type s3Settings struct {
	style                 string
	accelerate, dualStack bool
}

func sourcesOf(cfg aws.Config) (env config.EnvConfig, shared config.SharedConfig) {
	for _, source := range cfg.ConfigSources {
		switch s := source.(type) {
		case config.EnvConfig:
			env = s
		case config.SharedConfig:
			shared = s
		}
	}
	return env, shared
}

func readS3Settings(cfg aws.Config) (s s3Settings) {
	env, shared := sourcesOf(cfg)
	path := cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())
	text, err := os.ReadFile(path)
	if err != nil {
		return s // the SDK takes such a file for an empty one
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true, SkipUnrecognizableLines: true, IgnoreContinuation: true, InsensitiveKeys: true}, text)
	if err != nil {
		return s // the SDK has passed over the faulty line, which may hold a secret
	}
	profile := cmp.Or(shared.Profile, config.DefaultSharedConfigProfile)
	for _, section := range file.Sections() {
		if name := strings.Join(strings.Fields(section.Name()), " "); name != "profile "+profile && (name != profile || name != config.DefaultSharedConfigProfile) {
			continue
		}
		for _, line := range section.Key("s3").NestedValues() {
			name, value, _ := strings.Cut(strings.ToLower(line), "=")
			switch value = strings.TrimSpace(value); strings.TrimSpace(name) {
			case "addressing_style":
				s.style = value
			case "use_accelerate_endpoint":
				s.accelerate = value == "true"
			case "use_dualstack_endpoint":
				s.dualStack = value == "true"
			}
		}
	}
	return s
}

func (s s3Settings) apply(o *s3.Options) {
	own := o.BaseEndpoint != nil
	o.UsePathStyle = s.style == "path" || s.style == "auto" && own
	if !own { // these two choose among AWS's endpoints
		o.UseAccelerate = s.accelerate
		if s.dualStack {
			o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
		}
	}
}

func (s s3Settings) check(o s3.Options) error {
	switch s.style {
	case "auto", "virtual":
	case "path":
		if o.UseAccelerate {
			return errors.New("the profile's use_accelerate_endpoint does not work with the addressing style path: give virtual")
		}
	default:
		return fmt.Errorf("unknown addressing style %q: give auto, path or virtual", s.style)
	}
	return nil
}
