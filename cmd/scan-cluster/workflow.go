package main

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// The names in a workflow's history. A change to what the workflow does needs a new one, or
// workflow.GetVersion, or jobs that are under way cannot be replayed.
const (
	workflowName = "s3scan.Scan"
	planName     = "s3scan.Plan"
	listName     = "s3scan.List"
	commitName   = "s3scan.Commit"
	progressMemo = "progress"
)

const (
	// tasksPerRun keeps a history, at about eight events a task, far below Temporal's limit.
	tasksPerRun = 1000
	// maxParallel is half of Temporal's limit on pending activities.
	maxParallel = 1000
	// longQueue is where the newest tasks start to go first, which keeps the queue short.
	longQueue = 1000
	// maxAttempts allows for reclaimed machines. Each attempt does its own retrying of requests.
	maxAttempts = 10
	// maxCommits allows for parts that are lost before the commit, and have to be listed again.
	maxCommits = 3
	// longestAttempt is a backstop: it is the heartbeat that notices a lost worker.
	longestAttempt = 24 * time.Hour
)

// longestBeat is the longest that a worker holds a heartbeat back. It is no shorter because the SDK
// also gives a task up when the server takes that long to answer one.
const longestBeat = 10 * time.Second

// heartbeatTimeout returns the timeout under which a worker may stall for so long at any moment. The
// SDK sends a heartbeat only after 0.8 of the timeout, or longestBeat, so the last may be that old already.
func heartbeatTimeout(stall time.Duration) time.Duration { return min(5*stall, stall+longestBeat) }

// A job is what is submitted, and what one run of the workflow passes to the next. It holds the
// question and the names of tasks. Ranges and objects stay in the job's place, and credentials
// with the workers.
type job struct {
	Path    string            `json:"path"`
	Dataset pipeline.Dataset  `json:"dataset"`
	Options pipeline.Options  `json:"options"`
	Plan    shard.PlanOptions `json:"plan"`

	Budget    time.Duration `json:"budget"`
	Heartbeat time.Duration `json:"heartbeat"`
	Parallel  int           `json:"parallel"`

	NextShard int          `json:"next_shard,omitempty"`
	Queue     []shard.Task `json:"queue,omitempty"` // handed back, or found missing
	Commits   int          `json:"commits,omitempty"`
	Progress  progress     `json:"progress,omitzero"`
}

// progress is kept in the workflow's memo, so that it can be read while no worker runs.
type progress struct {
	Planned  bool  `json:"planned"`
	Done     int   `json:"done"` // tasks
	Left     int   `json:"left"`
	Objects  int64 `json:"objects"`
	Requests int64 `json:"requests"`
}

// scanWorkflow plans, lists until nothing more is handed back, and commits.
func scanWorkflow(ctx workflow.Context, j job) (committed, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestAttempt,
		HeartbeatTimeout:    heartbeatTimeout(j.Heartbeat),
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: maxAttempts, MaximumInterval: time.Minute},
	})
	if !j.Progress.Planned {
		info := workflow.GetInfo(ctx)
		j.Plan.ID = cmp.Or(info.OriginalRunID, info.WorkflowExecution.RunID) // a reset keeps the first, which the SDK's test server leaves out
		if err := workflow.ExecuteActivity(ctx, planName, j).Get(ctx, nil); err != nil {
			return committed{}, err
		}
		j.Progress.Planned, j.Dataset, j.Options = true, pipeline.Dataset{}, pipeline.Options{}
	}
	for {
		if err := j.list(ctx); err != nil {
			return committed{}, err
		}
		if j.waiting() > 0 {
			return committed{}, workflow.NewContinueAsNewError(ctx, workflowName, j)
		}
		var c committed
		if err := workflow.ExecuteActivity(ctx, commitName, j.ref()).Get(ctx, &c); err != nil || len(c.Missing) == 0 {
			return c, err
		}
		if j.Commits++; j.Commits == maxCommits {
			return committed{}, temporal.NewNonRetryableApplicationError(fmt.Sprintf(
				"finished tasks, such as %s, keep going missing from %q: do all the workers see the same place?", c.Missing[0], j.Path), "", nil)
		}
		j.Queue = c.Missing
	}
}

func (j *job) ref() planRef { return planRef{j.Path, j.Plan.ID} }

func (j *job) waiting() int { return j.Plan.Shards - j.NextShard + len(j.Queue) }

// take returns the next task. Large ones go first, so that the last to finish is small.
func (j *job) take() (t shard.Task) {
	switch n := len(j.Queue); {
	case n > longQueue:
		t, j.Queue = j.Queue[n-1], j.Queue[:n-1]
	case j.NextShard < j.Plan.Shards:
		t = shard.Shard(j.NextShard)
		j.NextShard++
	default:
		t, j.Queue = j.Queue[0], j.Queue[1:]
	}
	return t
}

// list runs tasks until there are none, or this run of the workflow has had its fill.
func (j *job) list(ctx workflow.Context) (err error) {
	selector := workflow.NewSelector(ctx)
	started, running := 0, 0
	finish := func(f workflow.Future) {
		var r shard.Result
		err = f.Get(ctx, &r)
		running--
		j.Queue = append(j.Queue, r.Rest...)
		j.Progress.Done++
		j.Progress.Objects += r.Objects
		j.Progress.Requests += r.Requests
	}
	for err == nil {
		for ; j.waiting() > 0 && running < j.Parallel && started < tasksPerRun; started, running = started+1, running+1 {
			selector.AddFuture(workflow.ExecuteActivity(ctx, listName, listing{j.ref(), j.take(), j.Budget}), finish)
		}
		j.Progress.Left = j.waiting() + running
		if err := workflow.UpsertMemo(ctx, map[string]any{progressMemo: j.Progress}); err != nil || running == 0 {
			return err
		}
		selector.Select(ctx)
	}
	return err
}
