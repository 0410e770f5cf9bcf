package pipeline_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
)

func TestSelectorAgreesWithExplainKey(t *testing.T) {
	keys := []string{"a", "t/", "t/a", "t/_a", "t/d=1/", "t/d=1/a.csv", "t/d=2/", "t/d=2/a.csv", "t/d=2/_a.csv", "t/d=2/x/b.csv", "u/_a", "u/_b", "ta"}
	for _, resources := range [][]string{{"s3://b/t/**"}, {"s3://b/t/*/*.csv", "s3://b/u/{_a,c}", "s3://c/**"}, {"s3://b/a", "s3://b/t*"}, {"s3://b/t/*"}} {
		for _, o := range []pipeline.Options{{}, {Where: "d == 2", Superset: true}, {Where: "_file.size > 5"}, {KeepMarkers: true}, {Folders: true, Where: "d == 1", Superset: true}} {
			scan, err := pipeline.New(nil, pipeline.Dataset{Resources: resources}, o)
			if err != nil {
				t.Fatal(err)
			}
			selects := inner(scan).Question().NewSelector().Selects
			for _, key := range keys {
				want, err := scan.ExplainKey("s3://b/" + key)
				if got := selects("b", key); err != nil || got != (want.Kept && (!o.Folders || strings.HasSuffix(key, "/"))) {
					t.Errorf("%q %+v: %q gives %v, but %s", resources, o, key, got, want.Rule)
				}
			}
		}
	}
}

func TestADatasetsWhere(t *testing.T) {
	compile := func(inFile, inOptions string) (*pipeline.Scan, error) {
		d, warnings, err := pipeline.ReadDataset(strings.NewReader(`{"resource": "s3://b/**", "where": "` + inFile + `"}`))
		if err != nil || len(warnings) > 0 {
			t.Fatal(err, warnings)
		}
		return pipeline.New(nil, d, pipeline.Options{Where: inOptions})
	}
	prints := map[string]bool{}
	for _, c := range [][3]string{{"d > 1", "", "23"}, {"", "d > 1", "23"}, {"d == 1 OR d == 2", "d == 2 OR d == 3", "2"}, {"", "", "123"}} {
		scan, err := compile(c[0], c[1])
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range []string{"1", "2", "3"} {
			if inner(scan).Question().NewSelector().Selects("b", "d="+d+"/a") != strings.Contains(c[2], d) {
				t.Errorf("%q: wrong for d=%s", c, d)
			}
		}
		prints[inner(scan).Question().Fingerprint()] = true
	}
	if len(prints) != 3 {
		t.Errorf("%d fingerprints for three questions", len(prints))
	}
	if _, err := compile("d == 1) OR (d == 2", "d > 0"); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "in the dataset") {
		t.Errorf("got %v", err)
	}
}
