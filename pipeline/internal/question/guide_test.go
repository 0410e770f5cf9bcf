package question

import (
	"slices"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

func TestGuideCombinesItsParts(t *testing.T) {
	const trail = "AWSLogs/111122223333/CloudTrail/eu-west-1/"
	for _, c := range []struct {
		glob, layout, where, prefix string
		verdict                     lister.Verdict
		next                        string
	}{
		{glob: "t/**", prefix: "", verdict: lister.Mixed, next: "t/"},
		{glob: "t/**", prefix: "u", verdict: lister.Dead},
		{glob: "t/**", prefix: "t/a/", verdict: lister.Open},
		{glob: "t/**", prefix: "t/a/_temporary/", verdict: lister.Dead},
		{glob: "t/**", where: "y == 1", prefix: "t/", verdict: lister.Mixed},
		{glob: "t/**", where: "y == 1", prefix: "t/y=1/", verdict: lister.Open},
		{glob: "t/**", where: "y == 1", prefix: "t/y=2/", verdict: lister.Dead},
		{glob: "t/{a,_temporary}/*", prefix: "t/", verdict: lister.Mixed, next: "t/_temporary/ t/a/"},
		{glob: "t/{a,_temporary}/f", prefix: "t/", verdict: lister.Mixed, next: "t/_temporary/f t/a/f"},
		{glob: "t/y={1..9}/*", where: "y > 7", prefix: "t/", verdict: lister.Mixed, next: "t/y=8/ t/y=9/"},
		{glob: "t/y={1..9}/*", where: "y > 9", prefix: "t/", verdict: lister.Dead},
		{glob: "t/*/f", prefix: "t/a/f", verdict: lister.Exact},
		{layout: "cloudtrail", where: "year == 2024 AND month == 3", prefix: trail + "2023/", verdict: lister.Dead},
	} {
		q, err := New(Dataset{Resources: []string{"s3://b/" + c.glob}, Layout: c.layout}, Options{Where: c.where})
		if err != nil {
			t.Fatal(err)
		}
		if got := q.NewGuides(&Clues{}).Job(record.Share{}).Guide.Below(c.prefix); got.Verdict != c.verdict || !slices.Equal(got.Next, strings.Fields(c.next)) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestIntersect(t *testing.T) {
	a, b := strings.Fields("a b/1 b/2 c d/1"), strings.Fields("a/1 a/2 b/ c d/2 e")
	want := strings.Fields("a/1 a/2 b/1 b/2 c")
	if !slices.Equal(intersect(a, b), want) || !slices.Equal(intersect(b, a), want) || !slices.Equal(intersect(a, nil), a) {
		t.Errorf("got %q, %q and %q", intersect(a, b), intersect(b, a), intersect(a, nil))
	}
}
