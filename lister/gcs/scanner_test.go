package gcs

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store/window"
)

func TestSweepScannerReadsWhatJSONWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[a-z/=é"\\<{\]]{1,9}`), rapid.Just(strings.Repeat("long", 20<<10)))
		var items []map[string]any
		var want []driver.Entry
		for range rapid.IntRange(0, 6).Draw(t, "objects") {
			e := driver.Entry{
				Key: name.Draw(t, "name"), Size: rapid.Int64Min(0).Draw(t, "size"), ETag: "generation:17",
				Modified: time.UnixMilli(rapid.Int64Range(0, 4e12).Draw(t, "time")).UTC(), StorageClass: rapid.SampledFrom([]string{"STANDARD", "ARCHIVE"}).Draw(t, "class"),
			}
			item := map[string]any{"name": e.Key, "size": fmt.Sprint(e.Size), "updated": e.Modified, "storageClass": e.StorageClass, "generation": "17"}
			sum := rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "md5")
			switch rapid.IntRange(0, 3).Draw(t, "form") {
			case 0:
				item["md5Hash"], e.ETag = base64.StdEncoding.EncodeToString(sum), hex.EncodeToString(sum)
			case 1:
				item["md5Hash"], item["kmsKeyName"] = base64.StdEncoding.EncodeToString(sum), "projects/p"
			case 2:
				item["metadata"], item["componentCount"] = map[string]string{"name": "}other"}, 3
			}
			items, want = append(items, item), append(want, e)
		}
		folders, token := rapid.SliceOfN(name, 0, 3).Draw(t, "folders"), rapid.String().Draw(t, "token")
		text, err := json.Marshal(map[string]any{"kind": "storage#objects", "items": items, "prefixes": folders, "nextPageToken": token, "later": []int{1}})
		if err != nil {
			t.Fatal(err)
		}
		if rapid.Bool().Draw(t, "pretty") {
			var b bytes.Buffer
			_ = json.Indent(&b, text, "", " ")
			text = b.Bytes()
		}
		body := io.Reader(bytes.NewReader(text))
		if rapid.Bool().Draw(t, "drips") {
			body = iotest.OneByteReader(body)
		}
		page, err := scanPage(iotest.DataErrReader(body), false)
		if err != nil || !slices.Equal(page.Objects, want) || !slices.Equal(page.Folders, folders) || page.Token != token || page.Truncated != (token != "") {
			t.Fatalf("got %+v, %v", page, err)
		}
		if _, err := scanPage(bytes.NewReader(text[:rapid.IntRange(1, len(text)-1).Draw(t, "cut")]), false); !errors.Is(err, window.ErrShort) {
			t.Fatalf("cut short: %v", err)
		}
	})
}

const goodItem = `{"name":"a","generation":"1","size":"1","updated":"2024-03-15T10:00:00.000Z"}`

func pageOf(items string) string { return `{"kind":"storage#objects","items":[` + items + `]}` }

func TestScannerRefuses(t *testing.T) {
	with := func(old, replacement string) string { return pageOf(strings.Replace(goodItem, old, replacement, 1)) }
	for i, text := range []string{
		"", "{}", "[]", "<html>", `{"error":{"code":500}}`, `{"kind":"storage#buckets"}`, pageOf("") + "{}", pageOf("") + "\x00",
		pageOf(goodItem + ","), pageOf(goodItem + goodItem), pageOf("null"), pageOf("{}"), `{"kind":"storage#objects","prefixes":[1]}`,
		with(`"a"`, `""`), with(`"a"`, "\"\xff\""), with(`"a"`, "\"\n\""), with(`"a"`, `"\ud800"`), with(`"a"`, `"\udc00x"`), with(`"a"`, `"\x"`),
		with(`"size":"1"`, `"size":"-1"`), with(`"size":"1",`, ""), with(`"generation":"1",`, ""), with(`"generation":"1"`, `"md5Hash":"AAAA"`), with("03-15", "02-30"),
		with(`"a"`, `"`+strings.Repeat("a", maxValue)+`"`), pageOf(strings.Repeat(" ", 2*maxReply)),
	} {
		if _, err := scanPage(strings.NewReader(text), false); !errors.Is(err, driver.BadReply) {
			t.Errorf("case %d, %.100q: %v", i, text, err)
		}
	}
	if page, err := scanPage(strings.NewReader(with(`"a"`, `"\ud83d\ude00\\ud800"`)), false); err != nil || page.Objects[0].Key != `😀\ud800` {
		t.Errorf("a pair of surrogates: %+v, %v", page, err)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(pageOf(goodItem))
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := scanPage(strings.NewReader(text), false); err == nil && !json.Valid([]byte(text)) {
			t.Error("it is taken, and is not JSON")
		}
	})
}

func TestScannerCost(t *testing.T) {
	item := strings.Replace(goodItem, `"size"`, `"storageClass":"STANDARD","md5Hash":"1B2M2Y8AsgTpgAmY7PhCfg==","size"`, 1)
	text := pageOf(strings.Repeat(item+",", 999) + item)
	if n := testing.AllocsPerRun(20, func() {
		page, err := scanPage(strings.NewReader(text), false)
		if err != nil || len(page.Objects) != 1000 {
			t.Fatal(err)
		}
		page.Memory.Release()
	}); n > 50 {
		t.Errorf("%v allocations for a page of 1,000", n)
	}
}
