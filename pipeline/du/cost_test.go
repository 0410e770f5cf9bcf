package du_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
)

func TestBilled(t *testing.T) {
	for class, want := range map[string]int64{
		"STANDARD": 200_001, "INTELLIGENT_TIERING": 200_001, "": 200_001,
		"STANDARD_IA": 331_072, "ONEZONE_IA": 331_072, "GLACIER_IR": 331_072, "GLACIER": 281_921, "DEEP_ARCHIVE": 281_921,
	} {
		if got := sum(t, du.Options{}, object("a", 1, class), object("b", 200_000, class)).Total.Billed; got != want {
			t.Errorf("%s: got %d, want %d", class, got, want)
		}
	}
}

func TestSizeBands(t *testing.T) {
	r := sum(t, du.Options{By: []string{du.Size}}, object("a", 1<<30, ""), object("b", 131072, ""), object("c", 131071, ""), object("d", 1, ""), object("e", 0, ""))
	if got, want := csv(t, r), "_file.size,objects,bytes 0B,1,0 1B-1KiB,1,1 1-128KiB,1,131071 128KiB-1MiB,1,131072 1GiB+,1,1073741824"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPageKeepsKeysAsText(t *testing.T) {
	objects := sample.Awkward()
	for _, name := range []string{`<script>alert(1)<script>`, `"><img src=x onerror=alert(1)>`, "\x1b[2J\u202e\xff", "{{.}}&lt;"} {
		objects = append(objects, object(name+"/p="+name+"/f", 1<<50, name), object(name+"/g", 1<<49, name))
	}
	page := text(t, sum(t, du.Options{Page: true, By: []string{"p"}}, objects...).WriteHTML)
	if found := regexp.MustCompile("<script|<img|\x1b|\u202e|href|url\\(").FindString(page); found != "" || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("found %q in\n%s", found, page)
	}
}

func TestPageOfManyFolders(t *testing.T) {
	objects := []pipeline.Object{object("t/early/a", 1<<30, ""), object("t/forgotten/a", 0, "")}
	for i := range 50_000 {
		objects = append(objects, object(fmt.Sprintf("t/%s%d/a", strings.Repeat("<", 200), i), 1, ""))
	}
	objects = append(objects, object("t/early/b", 1<<30, ""), object("t/late/a", 3<<30, ""), object("t/forgotten/b", 1<<30, ""))
	page := text(t, sum(t, du.Options{Page: true}, objects...).WriteHTML)
	for _, want := range []string{"<title>early/: 2.0 GiB<", "<title>late/: 3.0 GiB<", "<title>forgotten/: ≥ 1.0 GiB<", "<dd>50,005<"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q", want)
		}
	}
	if len(page) > 2e6 {
		t.Errorf("%d bytes", len(page))
	}
}
