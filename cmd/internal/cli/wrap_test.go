package cli

import "testing"

func TestWrap(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Wrap("note  ", "a  b\nc", 0), "note  a  b\nc"},
		{Wrap("note  ", "één  two three four five six seven", 34), "note  één  two three four five six\n      seven"},
		{Wrap("note  ", "a\n  b", 40), "note  a\n        b"},
		{Wrap("  --flag      ", "one two three four five six seven", 30), "  --flag\n      one two three four five\n      six seven"},
		{Wrap("prefix    ", "s3://bucket/a/rather/long/folder/", 40), "prefix\n    s3://bucket/a/rather/long/folder/"},
		{Wrap("", "see s3://bucket/folder now", 8), "see\ns3://bucket/folder\nnow"},
		{Wrap("", "文書 文書 e\u0301e\u0301", 7), "文書\n文書 e\u0301e\u0301"},
		{reflow("a b\nc\n\nd e f g\nh", 5), "a b\nc\n\nd e f\ng h"},
		{wrapCommands("  scan x --where 'a == 1' -q\n  scan y", 20), "  scan x --where \\\n   'a == 1' -q\n  scan y"},
	} {
		if c.got != c.want {
			t.Errorf("got\n%s\nwant\n%s", c.got, c.want)
		}
	}
}
