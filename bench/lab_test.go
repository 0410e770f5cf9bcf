package main

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"

	"github.com/s3scan/s3scan/fakes3"
)

type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w.Result(), nil
}

func TestFloorListsEveryKeyInPRequests(t *testing.T) {
	for _, keys := range []fakes3.Keys{fakes3.Sorted("Key>", "a b+c%20", "é<&"), fakes3.Flat("ü ", 2000), fakes3.Flat("", 2001)} {
		server, path := fakes3.New(fakes3.Options{}), filepath.Join(t.TempDir(), "cuts")
		server.AddBucket(bucketName, keys)
		err := writeCuts(path, keys)
		cuts, readErr := os.ReadFile(path)
		var out bytes.Buffer
		listErr := listAtCuts(handlerTransport{server}, "http://127.0.0.1", strings.Split(string(cuts), "\n"), 2, &out)
		got, parseErr := readList(&out, job{})
		if err := errors.Join(err, readErr, listErr, parseErr); err != nil {
			t.Fatal(err)
		}
		if want := findTruth(keys, everything); got.tally != want.tally || server.Counts().Lists != want.Flat {
			t.Errorf("got %+v in %d requests, want %+v", got.tally, server.Counts().Lists, want)
		}
	}
}

func runsOf(sizes ...int) result {
	var runs []result
	for _, n := range sizes {
		wall := time.Duration(n) * time.Second
		runs = append(runs, result{truth: truth{tally: tally{Keys: 5}}, wall: wall, cpu: wall / 2, requests: n, memory: 1e7 * float64(n), latency: standardLatency})
	}
	return medians(runs)
}

func TestRatiosAreTakenRoundByRound(t *testing.T) {
	ours, floor := runsOf(2, 40, 9), runsOf(1, 10, 3)
	if got, want := timeOver(ours, floor, "floor's").String(), "3× the floor's time (2 to 4)"; got != want || ours.wall != 9*time.Second {
		t.Errorf("got %q and a median of %v, want %q", got, ours.wall, want)
	}
}

func TestRowsKeepTheirJSONForm(t *testing.T) {
	r := report{out: io.Discard, group: "lab", labels: labels{"mine", "flat", 8}}
	r.row("mine, flat 8", runsOf(9, 1, 2))
	r.labels = labels{}
	r.row("broken", result{err: errors.New("exit status 1")})
	got, err := encodeRows(r.rows)
	if want, _ := os.ReadFile("testdata/rows-v1.json"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestScale(t *testing.T) {
	for extent, want := range map[[2]int]string{{3, 9}: "plot.LinearScale from 0 to 9", {2, 90}: "plot.LogScale from 2 to 90"} {
		p, chart := panel{axis: "latency"}, plot.New()
		p.add("scan", "10ms", runsOf(extent[0]).spread(seconds))
		p.add("scan", "80ms", runsOf(extent[1]).spread(seconds))
		err := p.lines(chart)
		if got := fmt.Sprintf("%T from %v to %v", chart.Y.Scale, chart.Y.Min, chart.Y.Max); err != nil || got != want {
			t.Errorf("got %s, want %s (%v)", got, want, err)
		}
	}
}

// chartTexts returns what a chart says, from the first text to the last.
func chartTexts(t *testing.T, chart []byte) []string {
	t.Helper()
	var svg struct {
		Text []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(chart, &svg); err != nil {
		t.Fatal(err)
	}
	return svg.Text
}

// dots counts a chart's points, which are its only paths with arcs.
func dots(chart []byte) int { return len(regexp.MustCompile(`<path d="[^"]*A`).FindAll(chart, -1)) }

func TestBarsGiveTheirMedians(t *testing.T) {
	var r report
	p := r.panel("title", "about", "×")
	if chart, err := drawChart(r.panels); chart != nil || err != nil {
		t.Errorf("an empty panel gave %s, %v", chart, err)
	}
	p.add("scan", "flat", spread{55.8, 50, 60})
	p.add("floor", "flat", spread{128, 120, 140})
	chart, err := drawChart(r.panels)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"title", "about", "flat", "scan", "floor", "55.8×", "128×"} {
		if texts := chartTexts(t, chart); !slices.Contains(texts, want) {
			t.Errorf("no %q in %q", want, texts)
		}
	}
}

func TestSweepsAndTheirChart(t *testing.T) {
	var b bench
	for _, bad := range []string{"concurrency", "concurrency=8", "concurrency=8,8", "concurrency=0,8", "latency=10,20", "keys=1,2"} {
		if err := b.addSweep(bad); err == nil || !strings.Contains(err.Error(), "8,64,256") {
			t.Errorf("-sweep %s: %v", bad, err)
		}
	}
	if err := b.addSweep("concurrency=1k,8,64"); err != nil {
		t.Fatal(err)
	}
	p := b.panel("<a&b>", "", " s")
	p.axis = "concurrency"
	for i, at := range b.sweeps[0].settings {
		p.add("level", at.label, runsOf([]int{80, 21, 20}[i]).spread(seconds))
		p.add("rising", at.label, runsOf([]int{80, 40, 20}[i]).spread(seconds))
	}
	if got := enough(p.series[0]) + enough(p.series[1]); got != "level shows no clear gain beyond a concurrency of 64.rising still gains at a concurrency of 1k." {
		t.Error(got)
	}
	var noisy panel
	noisy.add("noisy", "8", runsOf(50, 94, 120).spread(seconds))
	noisy.add("noisy", "64", runsOf(53, 82, 86).spread(seconds))
	if got := enough(noisy.series[0]); !strings.HasSuffix(got, "beyond a concurrency of 8.") {
		t.Error(got)
	}
	if chart, err := drawChart(b.panels); err != nil || chartTexts(t, chart)[0] != "<a&b>" || dots(chart) != 6 {
		t.Errorf("%s, %v", chart, err)
	}
}
