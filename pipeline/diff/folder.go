package diff

import (
	"context"
	"errors"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

// FindFolder returns the side with a resource such as "s3://b/dir" as "s3://b/dir/", unless that is the name of
// an object with nothing below it, which [New] refuses. It takes one request, or three if there is such an object.
func (s Side) FindFolder(ctx context.Context, o Options) (Side, error) {
	if r, err := match.ParseResource(s.Resource); err != nil || r.Pattern != nil || r.Prefix == "" || strings.HasSuffix(s.Resource, "/") || o.Dataset.Layout != "" {
		return s, nil // New reports it
	}
	d, look := pipeline.Dataset{Resources: []string{s.Resource}}, pipeline.Options{From: s.From, Effort: o.Scan.Effort}
	if scan, err := pipeline.New(s.Client, d, look); err == nil {
		for _, err := range scan.Objects(ctx) {
			if err != nil {
				break // there is no such object, or the comparison will meet the same fault
			}
			found, err := d.FindFolders(ctx, s.Client, look)
			if !errors.As(err, new(*pipeline.DoubtError)) { // of an object and a folder, only the folder can be compared
				s.Resource = found.Resources[0]
				return s, err
			}
		}
	}
	s.Resource += "/"
	return s, nil
}
