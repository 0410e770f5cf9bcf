package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
)

// FindFolders is [Dataset.WholeFolders], and also takes a resource such as "s3://b/dir" for "s3://b/dir/" if there
// is any key below that. To tell takes a request for each such resource, and a second for a folder.
//
// An empty object of the folder's own name is its marker. Any other is a [*DoubtError].
func (d Dataset) FindFolders(ctx context.Context, client *s3.Client, o Options) (Dataset, error) {
	d = d.WholeFolders()
	folders := d
	folders.Resources = slices.Clone(d.Resources)
	for i, uri := range d.Resources {
		if r, err := match.ParseResource(uri); err == nil && r.Pattern == nil && d.Layout == "" && !strings.HasSuffix(uri, "/") {
			folders.Resources[i] += "/**"
		}
	}
	if slices.Equal(folders.Resources, d.Resources) {
		return d, nil
	}
	text := o
	text.From, text.FromComplete = nil, false
	if _, err := New(client, folders, text); err != nil {
		return d, err // before any request
	}
	look := Options{From: o.From, Versions: o.Versions, AsOf: o.AsOf, Now: o.Now, Effort: o.Effort, KeepMarkers: o.From == nil, Superset: true, Limit: 1}
	look.Effort.KeepGoing = false
	g, ctx := errgroup.WithContext(ctx)
	if g.SetLimit(16); o.From != nil {
		g.SetLimit(1) // each look reads the listing
	}
	for i, uri := range d.Resources {
		if uri == folders.Resources[i] {
			continue
		}
		g.Go(func() error {
			if below, err := firstObject(ctx, client, folders.Resources[i], look); below == nil {
				return err
			}
			same, err := firstObject(ctx, client, uri, look)
			if same != nil && same.Size > 0 {
				return &DoubtError{Why: fmt.Sprintf("%q is both an object and a folder: for what is in the folder write %q, and for the object add --literal", uri, uri+"/")}
			}
			d.Resources[i] = folders.Resources[i]
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return d, err
	}
	if _, err := New(client, d, text); err != nil {
		return folders, nil //nolint:nilerr // the question, such as a window, can only be asked of folders
	}
	return d, nil
}

// firstObject returns nil if there is none, or the rights or the saved listing do not reach to the resource.
func firstObject(ctx context.Context, client *s3.Client, resource string, o Options) (found *Object, err error) {
	for _, exclusions := range [][]string{{}, nil} { // the listing may have been saved with the default ones
		var scan *Scan
		if scan, err = New(client, Dataset{Resources: []string{resource}, Exclusions: exclusions}, o); err == nil {
			for object, failed := range scan.Objects(ctx) {
				if err = failed; err == nil {
					found = &object
				}
			}
		}
		if !errors.Is(err, ErrInvalid) {
			break
		}
	}
	if errors.Is(err, lister.ErrNoSuchKey) || errors.Is(err, lister.ErrDenied) || errors.Is(err, ErrInvalid) {
		err = nil
	}
	return found, err
}
