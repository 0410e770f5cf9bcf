package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/internal/store/window"
)

func document(body string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>` + "\n" +
		`<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Name>b</Name>` + body + `</ListBucketResult>`
}

const (
	complete = "<IsTruncated>false</IsTruncated>"
	encoded  = "<EncodingType>url</EncodingType>"
)

func contents(key string) string {
	return "<Contents><Key>" + key + "</Key><LastModified>2024-03-15T10:20:30.456Z</LastModified>" +
		"<ETag>&quot;d41d8cd98f00b204e9800998ecf8427e&quot;</ETag><Size>1234</Size><StorageClass>STANDARD</StorageClass></Contents>"
}

func withChecksum(key string) string {
	return strings.Replace(contents(key), "<Size>", "<ChecksumAlgorithm>CRC64NVME</ChecksumAlgorithm><ChecksumType>FULL_OBJECT</ChecksumType><Size>", 1)
}

func usual(key string) Entry {
	return Entry{key, 1234, time.Date(2024, 3, 15, 10, 20, 30, 456e6, time.UTC), "d41d8cd98f00b204e9800998ecf8427e", "STANDARD", nil, NotRestored}
}

var readable = []struct {
	name, xml string
	want      Listing
}{
	{"empty", document(complete), Listing{}},
	{"a token", document("<IsTruncated>true</IsTruncated><NextContinuationToken>a+b&amp;=</NextContinuationToken>" + contents("k")),
		Listing{Objects: []Entry{usual("k")}, Truncated: true, Token: "a+b&="}},
	{"entities", document(complete + contents("a&amp;&lt;&#x4;&#233;")), Listing{Objects: []Entry{usual("a&<\x04é")}}},
	{"not encoded", document(complete + contents("100%+a%20b")), Listing{Objects: []Entry{usual("100%+a%20b")}}},
	{"encoded, as told last", document(complete + contents("a+b%20c%2Bd%3d") + "<CommonPrefixes><Prefix>%C3%A9/</Prefix></CommonPrefixes>" + encoded),
		Listing{Objects: []Entry{usual("a b c+d=")}, Folders: []string{"é/"}}},
	{"entries that differ in form", document(complete + contents("a") + contents("b&amp;") + withChecksum("c") + contents("d") + withChecksum("e") +
		strings.Replace(contents("f"), "STANDARD", "GLACIER", 1) + contents("g")),
		Listing{Objects: []Entry{usual("a"), usual("b&"), usual("c"), usual("d"), usual("e"), {"f", 1234, usual("").Modified, usual("").ETag, "GLACIER", nil, NotRestored}, usual("g")}}},
	{"encoded names that begin alike", document(complete + encoded + contents("a%3Db+") + contents("a%3Db+%21") + contents("a%3Dc") + contents("a%3E") + contents("a%4A")),
		Listing{Objects: []Entry{usual("a=b "), usual("a=b !"), usual("a=c"), usual("a>"), usual("aJ")}}},
	{"spaces are part of a key", document(complete + contents(" a\n")), Listing{Objects: []Entry{usual(" a\n")}}},
	{"written another way", "\uFEFF<s3:ListBucketResult xmlns:s3='x>'>\n <!-- <Contents> -->\n <s3:Contents >\n  <s3:Owner><ID>1</ID><Name/></s3:Owner>\n" +
		"  <s3:Size>7</s3:Size><s3:Key><![CDATA[<a>]]>b</s3:Key><s3:ETag>\"e-2\"</s3:ETag><s3:StorageClass>GLACIER</s3:StorageClass>\n" +
		"  <s3:LastModified>2024-02-29T01:00:00+01:00</s3:LastModified></s3:Contents><s3:Prefix/><s3:IsTruncated>false</s3:IsTruncated></s3:ListBucketResult>\n",
		Listing{Objects: []Entry{{"<a>b", 7, time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), "e-2", "GLACIER", nil, NotRestored}}}},
}

// scanListing returns a page without its memory.
func scanListing(body io.Reader) (Listing, error) {
	l, err := objectsReply.scan(body, false)
	if l.Memory = nil; len(l.Objects) == 0 {
		l.Objects = nil
	}
	return l, err
}

func TestScannerReadsTimes(t *testing.T) {
	want := time.Date(2024, 3, 15, 10, 20, 30, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"2024-03-15T10:20:30Z": want, "2024-03-15T10:20:30.000+0000": want, "2024-03-15T11:20:30+01:00": want, "Fri, 15 Mar 2024 10:20:30 GMT": want,
		"": {}, "2024-02-30T10:20:30.000Z": {}, "2024-03-15T24:20:30.000Z": {},
	} {
		entry := strings.Replace(contents("b"), "2024-03-15T10:20:30.456Z", text, 1)
		if got, err := scanListing(strings.NewReader(document(complete + contents("a") + entry))); err != nil || !got.Objects[1].Modified.Equal(want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestScannerReads(t *testing.T) {
	for _, c := range readable {
		for _, body := range []io.Reader{strings.NewReader(c.xml), iotest.OneByteReader(strings.NewReader(c.xml))} {
			got, err := scanListing(body)
			if err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s: got %+v, %v; want %+v", c.name, got, err, c.want)
			}
		}
	}
}

func TestScannerRefuses(t *testing.T) {
	for name, xml := range map[string]string{
		"no body":          "",
		"HTML":             "<!DOCTYPE html><html><body>Sign in</body></html>",
		"JSON":             `{"Contents":[]}`,
		"an error":         "<Error><Code>InternalError</Code></Error>",
		"a bucket list":    "<ListAllMyBucketsResult></ListAllMyBucketsResult>",
		"no IsTruncated":   document(contents("k")),
		"entries missing":  document(complete + "<KeyCount>2</KeyCount>" + contents("k")),
		"no key":           document(complete + "<Contents><Size>1</Size></Contents>"),
		"a bad size":       document(complete + "<Contents><Key>k</Key><Size>-1</Size></Contents>"),
		"a key past all":   document(complete + encoded + contents("d/a") + contents("d/%FF%FFx")),
		"a bad entity":     document(complete + contents("a&b")),
		"a bad escape":     document(complete + encoded + contents("100%")),
		"crossed tags":     document(complete + "<Contents><Key>k</Size></Contents>"),
		"an endless entry": document(complete + contents(strings.Repeat("k", 2*window.Size))),
		"an endless page":  document(complete + strings.Repeat("<!--"+strings.Repeat(" ", window.Size/2)+"-->", 2*maxReply/window.Size+9)),
		"deep nesting":     document(complete + strings.Repeat("<a>", 99) + strings.Repeat("</a>", 99)),
	} {
		if got, err := scanListing(strings.NewReader(xml)); !errors.Is(err, ErrBadReply) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestScannerRefusesEveryCutOfAPage(t *testing.T) {
	xml := document(complete + contents("a") + contents("b") + "<CommonPrefixes><Prefix>c/</Prefix></CommonPrefixes>")
	for n := 1; n < len(xml); n++ {
		if got, err := scanListing(strings.NewReader(xml[:n])); !errors.Is(err, ErrBadReply) || !errors.Is(err, window.ErrShort) {
			t.Fatalf("%q: got %+v, %v", xml[:n], got, err)
		}
	}
}

type cannedClient []byte

func (c cannedClient) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(c))}, nil
}

// bySDK decodes xml with the SDK's own deserializer.
func bySDK(xml []byte) (l Listing, err error) {
	client := s3.New(s3.Options{Region: "us-east-1", HTTPClient: cannedClient(xml), Retryer: aws.NopRetryer{}, BaseEndpoint: aws.String("http://127.0.0.1")})
	out, err := client.ListObjectsV2(context.Background(), &s3.ListObjectsV2Input{Bucket: aws.String("b")})
	if err != nil {
		return l, err
	}
	name := func(s *string) string {
		if out.EncodingType != "url" {
			return aws.ToString(s)
		}
		decoded, bad := url.QueryUnescape(aws.ToString(s))
		err = errors.Join(err, bad)
		return decoded
	}
	l = Listing{Truncated: aws.ToBool(out.IsTruncated), Token: aws.ToString(out.NextContinuationToken)}
	for _, o := range out.Contents {
		if o.StorageClass == "" {
			o.StorageClass = standardClass
		}
		l.Objects = append(l.Objects, Entry{name(o.Key), aws.ToInt64(o.Size), aws.ToTime(o.LastModified).UTC(), strings.Trim(aws.ToString(o.ETag), `"`), string(o.StorageClass), nil, NotRestored})
	}
	for _, p := range out.CommonPrefixes {
		l.Folders = append(l.Folders, name(p.Prefix))
	}
	return l, err
}

// FuzzScanner checks that where the scanner and the SDK both accept a page, they read the same,
// and that the scanner's verdict does not depend on how the bytes arrive.
func FuzzScanner(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.xml))
	}
	f.Fuzz(func(t *testing.T, xml []byte) {
		got, err := scanListing(bytes.NewReader(xml))
		slowly, slowErr := scanListing(iotest.HalfReader(iotest.OneByteReader(bytes.NewReader(xml[:min(len(xml), 2000)]))))
		if len(xml) <= 2000 && ((err == nil) != (slowErr == nil) || !reflect.DeepEqual(got, slowly)) {
			t.Fatalf("at once %+v, %v; byte by byte %+v, %v", got, err, slowly, slowErr)
		}
		if err != nil || bytes.ContainsRune(xml, '\r') { // the SDK turns a bare CR into LF
			return
		}
		if want, err := bySDK(xml); err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v; the SDK reads %+v", got, want)
		}
	})
}

func fullPage() []byte {
	var body strings.Builder
	for i := range 1000 {
		body.WriteString(contents(fmt.Sprintf("logs/year%%3D2024/month%%3D03/day%%3D15/part-%05d-7f3a9c1e-c000.snappy.parquet", i)))
	}
	return []byte(document(complete + encoded + body.String()))
}

func TestScannerAllocatesByThePage(t *testing.T) {
	page := fullPage()
	// The race detector empties pools at random, which costs a few dozen more.
	if n := testing.AllocsPerRun(20, func() { l, _ := objectsReply.scan(bytes.NewReader(page), false); l.Memory.Release() }); n > 50 {
		t.Errorf("%v allocations for a page of 1,000", n)
	}
}

func BenchmarkScanner(b *testing.B) {
	page := fullPage()
	b.Run("ours", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			l, err := objectsReply.scan(bytes.NewReader(page), false)
			if l.Memory.Release(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("sdk", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := bySDK(page); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func TestPlainTimeAgreesWithTheStandardLibrary(t *testing.T) {
	for year := 1968; year <= 2101; year++ {
		for month := range 14 {
			for _, day := range []int{0, 1, 28, 29, 30, 31, 32} {
				text := fmt.Sprintf("%d-%02d-%02dT23:59:58.123Z", year, month, day)
				want, err := time.Parse(time.RFC3339, text)
				got, n := plainTime([]byte(text))
				if plain := err == nil && year >= 1970 && year < 2100; plain != (n == len(text)) || plain && !got.Equal(want) {
					t.Fatalf("%s: got %v in %d bytes; want %v, %v", text, got, n, want, err)
				}
			}
		}
	}
}
