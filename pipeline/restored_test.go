package pipeline_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
)

type restoreCounter struct {
	s3.HTTPClient
	asked atomic.Int64
}

func (c *restoreCounter) Do(r *http.Request) (*http.Response, error) {
	c.asked.Add(int64(len(r.Header.Values("X-Amz-Optional-Object-Attributes"))))
	return c.HTTPClient.Do(r)
}

func withArchive(t *testing.T, o fakes3.Options) *fakes3.Server {
	server, until := fakeWith(t, o, nil), time.Now().Add(time.Hour)
	for _, o := range []fakes3.Object{
		{Key: "back", StorageClass: "GLACIER", RestoredUntil: until}, {Key: "back2", StorageClass: "GLACIER", RestoredUntil: until},
		{Key: "cold", StorageClass: "GLACIER"}, {Key: "coming", StorageClass: "GLACIER", Restoring: true}, {Key: "warm"},
	} {
		server.PutVersions("b", fakes3.Version{Object: o})
	}
	return server
}

func TestRestored(t *testing.T) {
	const is, isNot = "_file.restored == true", "_file.restored == false"
	other := fakes3.Options{ServerHeader: "Other"}
	deaf := fakes3.Options{ServerHeader: "Other", Faults: fakes3.Faults{IgnoreRestoreStatus: true}}
	for _, c := range []struct {
		server            fakes3.Options
		glob, where, want string
		status            int
	}{
		{fakes3.Options{}, "*", is, "back back2", 0},
		{fakes3.Options{}, "*", isNot, "cold coming warm", 0},
		{fakes3.Options{}, "*", "_file.restored == 1", "", 2},
		{other, "*", is, "back back2", 0},
		{deaf, "*", is, "", 4},
		{deaf, "*", isNot, "", 4},
		{deaf, "*m", isNot, "warm", 0},
		{deaf, "*", is + ` OR _file.storage_class == "GLACIER"`, "back back2 cold coming", 0},
	} {
		for _, versions := range []bool{false, true} {
			keys, _, status, err := asking{inB(c.glob), pipeline.Options{Where: c.where, Versions: versions}}.of(t, withArchive(t, c.server))
			if strings.Join(keys, " ") != c.want || status != c.status {
				t.Errorf("%s where %s, versions %v: got %q, %v", c.glob, c.where, versions, keys, err)
			}
		}
	}
	for key, want := range map[string]int{"back": 1, "coming": 0, "cold": 0} {
		if keys, _, _, err := (asking{inB(key), pipeline.Options{Where: is}}).of(t, withArchive(t, deaf)); len(keys) != want || err != nil {
			t.Errorf("%s by name: got %q, %v", key, keys, err)
		}
	}
}

func TestAWSIsBelievedWithoutRestoreStatus(t *testing.T) {
	scan, err := pipeline.New(withArchive(t, fakes3.Options{PageSize: 1}).AWSClient(), inB("cold*"), pipeline.Options{Where: "_file.restored == false"})
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range scan.Objects(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if n := scan.Report().Objects; n != 1 {
		t.Errorf("%d objects", n)
	}
}

func TestRestoreStatusIsAskedForOnlyIfTested(t *testing.T) {
	for where, want := range map[string]int64{"_file.size >= 0": 0, "_file.restored == true": 1} {
		options := withArchive(t, fakes3.Options{}).Client().Options()
		counter := &restoreCounter{HTTPClient: options.HTTPClient}
		options.HTTPClient = counter
		scan, err := pipeline.New(s3.New(options), inB("*"), pipeline.Options{Where: where})
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range scan.Objects(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := counter.asked.Load(); got != want || scan.Report().Requests != 1 {
			t.Errorf("%s: %d of %d requests asked", where, got, scan.Report().Requests)
		}
	}
}
