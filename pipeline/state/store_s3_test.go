package state_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/state"
)

// through returns a scan whose requests pass through do on their way to the server.
func (j *job) through(do func(*http.Request, s3.HTTPClient) (*http.Response, error)) *pipeline.Scan {
	next := j.Client().Options().HTTPClient
	scan, err := pipeline.New(j.Client(func(o *s3.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) { return do(r, next) })
	}), j.dataset, j.options)
	j.check(err)
	return scan
}

func TestTheSampleIsReadFromS3(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	data, err := os.ReadFile(sample)
	j.check(err)
	j.path = "s3://b/job/s" // among the objects that the scan selects
	j.Put("b", fakes3.Object{Key: "job/s", Body: data})
	j.put(time.Time{}, "in/a", "in/ab", "in/b", "in/c", "job/s.1")
	j.state = state.Options{Deleted: true}
	j.expect("in/c", "job/s.1")
	j.expect()

	o, _ := j.Object("b", "job/s")
	j.Put("b", fakes3.Object{Key: "job/s", Body: o.Body[:len(o.Body)-20]})
	if _, err := j.run(); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestOfTwoRoundsOneCommits(t *testing.T) {
	for _, first := range []bool{true, false} {
		j := newJob(t, fakes3.Options{}).inS3()
		if j.state.AllowEmpty = true; !first {
			j.expect()
		}
		j.put(time.Time{}, "a")
		winner := j.begin()
		j.drain(winner)
		j.put(time.Time{}, "b")

		// The winner commits at the last instant, after the loser has seen the state unchanged.
		file, err := state.Open(j.path, j.state)
		j.check(err)
		loser, err := file.BeginContext(j.Context(), j.through(func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if r.Method == http.MethodPut && r.URL.Path == "/jobs/s" {
				j.check(winner.Commit())
			}
			return next.Do(r)
		}))
		j.check(err)
		j.drain(loser)
		if err := loser.Commit(); !errors.Is(err, state.ErrOvertaken) || errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("first %v: got %v", first, err)
		}
		file.Close()
		j.expect("b")
	}
}

func TestAServerThatIgnoresConditionsIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(http.Header){
		"ignores If-None-Match": func(h http.Header) { h.Del("If-None-Match") },
		"ignores If-Match":      func(h http.Header) { h.Del("If-Match") },
		"own ETag": func(h http.Header) {
			if h.Get("If-Match") != "" {
				h.Set("If-Match", `"other"`)
			}
		},
	} {
		j := newJob(t, fakes3.Options{}).inS3()
		file, err := state.Open(j.path, j.state)
		j.check(err)
		_, err = file.BeginContext(j.Context(), j.through(func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			spoil(r.Header)
			return next.Do(r)
		}))
		file.Close()
		if _, written := j.Object("jobs", "s"); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) || written || j.Counts().Lists > 0 {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestAnOutageBeforeTheListingGetsOneLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		j := newJob(t, fakes3.Options{}).inS3()
		j.options.Effort.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
		file, err := state.Open(j.path, j.state)
		j.check(err)
		defer file.Close()
		start := time.Now()
		_, err = file.BeginContext(j.Context(), j.through(func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if time.Since(start) < 14*time.Second {
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{}, Body: http.NoBody}, nil
			}
			return next.Do(r)
		}))
		if err != nil || strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), "for 10s") {
			t.Errorf("%v, and the log:\n%s", err, &log)
		}
	})
}

func TestWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		j := newJob(t, fakes3.Options{}).inS3()
		j.options.Effort.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelError}))
		file, err := state.Open(j.path, j.state)
		j.check(err)
		defer file.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		j.put(time.Time{}, "00:00")
		var got []string
		err = file.Watch(ctx, j.scan(), time.Minute, func(_ context.Context, round *state.Round) error {
			now := round.Report().Time
			for _, object := range j.drain(round) {
				got = append(got, now.Format("4 ")+object.Key)
			}
			j.put(time.Time{}, now.Add(time.Minute).Format("15:04"))
			return map[int]error{1: errors.New("the load failed")}[now.Minute()]
		})
		if want := []string{"0 00:00", "1 00:01", "2 00:01", "2 00:02"}; !slices.Equal(got, want) || !errors.Is(err, context.DeadlineExceeded) ||
			strings.Count(log.String(), "the load failed") != 1 {
			t.Errorf("got %q, %v, and the log:\n%s", got, err, &log)
		}

		j.dataset.Exclusions = []string{}
		if err := file.Watch(t.Context(), j.scan(), time.Minute, nil); !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("another scan: %v", err)
		}
	})
}

func TestALaterRoundOnSuchAServerSendsNothing(t *testing.T) {
	j := newJob(t, fakes3.Options{}).inS3()
	j.state.AllowEmpty = true
	j.expect()
	j.put(time.Time{}, "a")
	file, err := state.Open(j.path, j.state)
	j.check(err)
	defer file.Close()
	round, err := file.BeginContext(j.Context(), j.through(func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
		r.Header.Del("If-Match")
		return next.Do(r)
	}))
	j.check(err)
	var errs []error
	for _, err := range round.Objects(t.Context()) {
		errs = append(errs, err)
	}
	if len(errs) != 1 || !errors.Is(errs[0], pipeline.ErrInvalid) || round.Commit() == nil {
		t.Errorf("got %v", errs)
	}
}

func TestAWatchKeepsItsConnectionsAndRegions(t *testing.T) {
	j := newJob(t, fakes3.Options{Faults: fakes3.Faults{Region: "eu-west-1"}})
	j.check(j.Listen(""))
	defer j.Close()
	j.put(time.Time{}, "a")
	client := s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: aws.String(j.URL()), UsePathStyle: true, Credentials: j.Client().Options().Credentials})
	scan, err := pipeline.New(client, j.dataset, j.options)
	j.check(err)
	file, err := state.Open(j.path, j.state)
	j.check(err)
	defer file.Close()

	var dials atomic.Int64
	ctx, cancel := context.WithCancel(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(string, string) { dials.Add(1) }}))
	defer cancel()
	var got [][2]int64
	err = file.Watch(ctx, scan, time.Millisecond, func(ctx context.Context, round *state.Round) error {
		for _, err := range round.Objects(ctx) {
			j.check(err)
		}
		if got = append(got, [2]int64{min(1, dials.Swap(0)), round.Report().Requests}); len(got) == 3 {
			cancel()
		}
		return nil
	})
	if want := [][2]int64{{1, 2}, {0, 1}, {0, 1}}; !slices.Equal(got, want) {
		t.Errorf("whether each round dialled, and its requests: got %v and %v, want %v", got, err, want)
	}
}
