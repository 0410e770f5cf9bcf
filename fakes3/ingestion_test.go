package fakes3_test

import (
	"crypto/md5"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
)

func read(t *testing.T, client *s3.Client, key string) (string, error) {
	out, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new("b"), Key: &key})
	if err != nil {
		return "", err
	}
	defer out.Body.Close()
	body, err := io.ReadAll(out.Body)
	return string(body), err
}

func TestFaultsStrikeReadsAndWrites(t *testing.T) {
	for _, text := range []string{"slowdown=1", "internal=1", "reset=1", "outage=1h", "slowdown=1,only-listings"} {
		s := newServer(t, fakes3.Options{Faults: parse(t, text), Body: []byte("content")}, letters...)
		if err := s.StartArrivals(t.Context(), 1e18); err != nil {
			t.Fatal(err)
		}
		client, spared, made := s.Client(noRetries), strings.Contains(text, "only"), 0
		for _, key := range letters {
			_, readErr := read(t, client, key)
			_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("b"), Key: new("new/" + key), Body: strings.NewReader("x")})
			if (readErr == nil) != spared || (err == nil) != spared {
				t.Errorf("%s: %v; %v", text, readErr, err)
			}
			if _, exists := s.Object("b", "new/"+key); exists {
				made++
			}
		}
		if some := 0 < made && made < len(letters); some != (text == "reset=1") || !spared && s.Arrivals().Fetched > 0 {
			t.Errorf("%s: %d writes were made, and %+v", text, made, s.Arrivals())
		}
	}
}

func TestABodyFitsItsListing(t *testing.T) {
	client := newServer(t, fakes3.Options{Body: []byte("content")}, "a", "d/").Client()
	for i, want := range []string{"content", ""} {
		o := ok(list(t.Context(), client, nil)).Contents[i]
		if got := ok(read(t, client, *o.Key)); got != want || *o.Size != int64(len(want)) || *o.ETag != fmt.Sprintf(`"%x"`, md5.Sum([]byte(want))) {
			t.Errorf("%s holds %q, and is listed with %d bytes and %s", *o.Key, got, *o.Size, *o.ETag)
		}
	}
}

func TestArrivals(t *testing.T) {
	// One comes each minute, from the last key to the first.
	const n = 3000
	key := func(minute int) string { return fmt.Sprintf("%02d/%02d", (n-minute)/100, (n-minute)%100) }
	keys := ok(fakes3.Replay(func(yield func(fakes3.Object, error) bool) {
		for minute := range n {
			if !yield(fakes3.Object{Key: key(minute), Modified: time.Unix(1e9+60*int64(minute), 0)}, nil) {
				return
			}
		}
	}))
	for _, dialect := range []fakes3.Dialect{"", fakes3.Unordered} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t, fakes3.Options{Faults: fakes3.Faults{Dialect: dialect}})
			s.AddBucket("b", keys)
			if err := s.StartArrivals(t.Context(), 60); err != nil {
				t.Fatal(err)
			}
			client := s.Client()
			var arrived []string
			for second := range 200 {
				if arrived = append(arrived, key(second)); second%50 == 0 {
					got := names(ok(client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("b"), Delimiter: new("/")})))
					if !slices.Equal(got, reference(arrived, "", "/", "")) || !slices.Equal(names(ok(list(t.Context(), client, nil))), reference(arrived, "", "", "")) {
						t.Errorf("%q after %d seconds: the folders are %q, or the keys are wrong", dialect, second, got)
					}
				}
				time.Sleep(time.Second)
			}
			if _, err := read(t, client, key(201)); err == nil {
				t.Error("an object was read before it came")
			}
			for range 2 { // a second GET does not count
				for minute := 100; minute < 200; minute++ {
					ok(read(t, client, key(minute)))
				}
			}
			near := func(got, want time.Duration) bool { return (got - want).Abs() <= want/100 }
			if a := s.Arrivals(); a.Objects != n || a.Arrived != 201 || a.Fetched != 100 || !near(a.Median, 50*time.Second) || !near(a.P99, 99*time.Second) {
				t.Errorf("%+v", a)
			}
		})
	}
}

func TestAGetInAnyAPIIsAFetch(t *testing.T) {
	for _, target := range []string{"/b/k", "/storage/v1/b/b/o/k?alt=media", "/" + fakes3.AzureAccount + "/b/k"} {
		s := newServer(t, fakes3.Options{}, "k")
		if err := s.StartArrivals(t.Context(), 1); err != nil {
			t.Fatal(err)
		}
		if status, _ := get(s, target); status != 200 || s.Arrivals().Fetched != 1 {
			t.Errorf("%s: status %d, and %+v", target, status, s.Arrivals())
		}
	}
}
