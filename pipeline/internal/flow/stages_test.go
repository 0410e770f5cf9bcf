package flow

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// stagesOf returns a function that puts a batch through all three stages of a pass, and that pass.
func stagesOf(t testing.TB, d question.Dataset, o question.Options) (func(*batch), *source) {
	t.Helper()
	s, err := New(d, o, Settings{Client: s3.New(s3.Options{})})
	if err != nil {
		t.Fatal(err)
	}
	src, err := s.newSource(record.Demand{})
	if err != nil {
		t.Fatal(err)
	}
	selectors := []*question.Selector{src.q.NewSelector(), src.q.NewSelector(), src.q.NewSelector()}
	return func(b *batch) {
		for i, stage := range []func(*batch, question.Tests){src.prune, src.match, src.exclude} {
			stage(b, selectors[i].For(b.Job))
		}
	}, src
}

func liveBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAResourceThatIsDoneKeepsNoMatcher(t *testing.T) {
	var d question.Dataset
	for i := range 10_000 {
		d.Resources = append(d.Resources, fmt.Sprintf("s3://b/r%d/**/*.%[1]d", i))
	}
	for i := range 200 {
		d.Exclusions = append(d.Exclusions, fmt.Sprintf("**/scratch-%d/**", i))
	}
	stages, s := stagesOf(t, d, question.Options{})
	guides := s.q.NewGuides(&s.clues)
	before := liveBytes()
	jobs := make([]lister.Job, len(s.shares))
	for i, src := range s.q.Sources {
		jobs[i] = guides.Job(s.shares[i])
		jobs[i].Guide.Below(src.Prefix + "a/")
		b := &batch{Page: lister.Page{Job: i, Objects: []lister.Object{{Key: fmt.Sprint(src.Prefix, "a/f.", i)}}}}
		if stages(b); len(b.Objects) != 1 {
			t.Fatalf("job %d has dropped its object", i)
		}
	}
	if grown := liveBytes() - before; grown > 10<<20 {
		t.Errorf("the jobs have left %d bytes behind", grown)
	}
	runtime.KeepAlive(jobs)
	runtime.KeepAlive(stages)
}

// BenchmarkStages measures what the pipeline adds to the lister's cost of a key.
func BenchmarkStages(b *testing.B) {
	d := question.Dataset{Resources: []string{"s3://b/logs/region=*/year=*/month=*/*.parquet"}, PartitionSpec: "year(ts), month(ts)"}
	stages, s := stagesOf(b, d, question.Options{Since: "2024-01-01"})
	listed := make([]lister.Object, 1000)
	for i := range listed {
		listed[i] = lister.Object{Key: "logs/region=eu-west-1/year=2024/month=03/111122223333_flows_20240315T1005Z_" + strings.Repeat("7", i%20) + ".log.parquet", ETag: strings.Repeat("e", 32)}
	}
	for b.Loop() {
		batch := &batch{Page: lister.Page{Objects: listed}}
		stages(batch)
		batch.finish("b", false)
		s.count(batch)
		loans.Put(batch.selected)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(s.stats.Objects), "ns/key")
}
