package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// A planRef names a plan. The ID tells it from an earlier one in the same place.
type planRef struct {
	Path string `json:"path"`
	ID   string `json:"id"`
}

type listing struct {
	Plan   planRef       `json:"plan"`
	Task   shard.Task    `json:"task"`
	Budget time.Duration `json:"budget"`
}

// committed is the index without its parts, of which there may be too many for Temporal.
type committed struct {
	Objects int64        `json:"objects"`
	Bytes   int64        `json:"bytes"`
	Parts   int          `json:"parts"`
	Digest  shard.Digest `json:"digest"`
	// Missing, if not empty, holds tasks to run before trying again.
	Missing []shard.Task `json:"missing,omitempty"`
}

// activities is what a worker brings to any job: its access to S3, and how hard it works.
type activities struct {
	client *s3.Client
	effort lister.Options
	log    *slog.Logger

	latest atomic.Pointer[opened] // a plan can run to megabytes, so it is not read for each task
}

type opened struct {
	planRef
	*shard.Job
}

func (a *activities) register(r worker.Registry) {
	r.RegisterWorkflowWithOptions(scanWorkflow, workflow.RegisterOptions{Name: workflowName})
	r.RegisterActivityWithOptions(a.plan, activity.RegisterOptions{Name: planName})
	r.RegisterActivityWithOptions(a.list, activity.RegisterOptions{Name: listName})
	r.RegisterActivityWithOptions(a.commit, activity.RegisterOptions{Name: commitName})
}

func (a *activities) place(path string) shard.Place {
	return shard.Place{Path: path, Client: a.client, Effort: a.effort}
}

func (a *activities) open(ctx context.Context, ref planRef) (*shard.Job, error) {
	if o := a.latest.Load(); o != nil && o.planRef == ref {
		return o.Job, nil
	}
	job, err := shard.Open(ctx, a.place(ref.Path))
	if err != nil {
		return nil, err
	}
	if job.ID() != ref.ID {
		return nil, temporal.NewNonRetryableApplicationError("the plan in "+ref.Path+" is not the one that this workflow made", "", nil)
	}
	a.latest.Store(&opened{ref, job})
	return job, nil
}

func (a *activities) plan(ctx context.Context, j job) error {
	defer beat(ctx)()
	effort := a.effort
	if asked := j.Options.Effort.Listing; asked != "" && asked != lister.Auto {
		effort.Listing = asked
	}
	j.Options.Effort = effort
	scan, err := pipeline.New(a.client, j.Dataset, j.Options)
	if err != nil {
		return failure(err)
	}
	planned, err := shard.Plan(ctx, a.place(j.Path), scan, j.Plan)
	a.warn(j.Path, scan)
	if err != nil {
		return failure(err)
	}
	a.log.Info("planned", "job", j.Path, "ranges", planned.Ranges(), "requests", scan.Report().Requests)
	return nil
}

func (a *activities) list(ctx context.Context, l listing) (shard.Result, error) {
	defer beat(ctx)()
	job, err := a.open(ctx, l.Plan)
	if err != nil {
		return shard.Result{}, failure(err)
	}
	var scan *pipeline.Scan
	result, err := job.Run(ctx, l.Task, shard.RunOptions{Effort: a.effort, Budget: l.Budget, Started: func(s *pipeline.Scan) { scan = s }})
	if scan != nil {
		a.warn(l.Plan.Path, scan)
	}
	if err != nil {
		return result, failure(err)
	}
	a.log.Info("listed", "job", l.Plan.Path, "task", l.Task, "objects", result.Objects, "requests", result.Requests,
		"handed_back", len(result.Rest), "by_another", result.Earlier)
	return result, nil
}

func (a *activities) commit(ctx context.Context, ref planRef) (committed, error) {
	defer beat(ctx)()
	job, err := a.open(ctx, ref)
	if err != nil {
		return committed{}, failure(err)
	}
	index, err := job.Commit(ctx, shard.CommitOptions{})
	if missing, ok := errors.AsType[*shard.MissingError](err); ok {
		a.log.Warn(err.Error(), "job", ref.Path)
		return committed{Missing: missing.Tasks[:min(len(missing.Tasks), shard.MaxShards)]}, nil
	} else if err != nil {
		return committed{}, failure(err)
	}
	a.log.Info("committed", "job", ref.Path, "objects", index.Objects, "parts", len(index.Parts))
	return committed{Objects: index.Objects, Bytes: index.Bytes, Parts: len(index.Parts), Digest: index.Digest}, nil
}

func (a *activities) warn(path string, scan *pipeline.Scan) {
	for _, w := range scan.Report().Warnings {
		a.log.Warn(w, "job", path)
	}
}

// beat heartbeats until stop is called. A reply that the attempt is no longer wanted ends ctx.
// It shows only that the process lives: each request has a timeout of its own.
func beat(ctx context.Context) (stop func()) {
	period := min(max(activity.GetInfo(ctx).HeartbeatTimeout/8, 10*time.Millisecond), longestBeat/8)
	return cli.Every(period, func() { activity.RecordHeartbeat(ctx) })
}

// These mark, through Temporal, a failure that is [pipeline.ErrInvalid], and one that refuses the question.
const invalidType, refusedType = "Invalid", "Refused"

// lasting holds the causes that another attempt would meet again.
var lasting = []error{
	lister.ErrDenied, lister.ErrNoSuchBucket, lister.ErrNoSuchKey, lister.ErrDisorder, lister.ErrRequestLimit, fs.ErrPermission,
}

func failure(err error) error {
	switch err = redact.Error(err); { // Temporal stores it
	case errors.Is(err, pipeline.ErrInvalid):
		return temporal.NewNonRetryableApplicationError(err.Error(), invalidType, nil)
	case errors.As(err, new(*pipeline.DoubtError)), errors.As(err, new(*pipeline.StrictError)):
		return temporal.NewNonRetryableApplicationError(err.Error(), refusedType, nil)
	case slices.ContainsFunc(lasting, func(cause error) bool { return errors.Is(err, cause) }):
		return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
	}
	return err
}
