package trust

import (
	"errors"
	"fmt"
	"testing"

	"github.com/s3scan/s3scan/lister/internal/store"
)

// reply returns a page of keys, in the order given, that leads on by token if there is one.
func reply(t *testing.T, a Ask, token string, keys ...string) store.Reply {
	t.Helper()
	l := store.Listing{Truncated: token != "", Token: token}
	for _, key := range keys {
		l.Objects = append(l.Objects, store.Entry{Key: key})
	}
	r, err := l.Check(a.Query)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func run(format string, n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprintf(format, i))
	}
	return keys
}

func TestWhatAFirstPageShows(t *testing.T) {
	for name, c := range map[string]struct {
		keys   []string
		traits store.Traits
		want   State
	}{
		"too few keys":           {keys: run("%02d", ProvenRun), want: Untested},
		"no folder":              {keys: run("%02d", 40), want: NoFolders},
		"a folder":               {keys: run("a/%02d", 40), want: InDoubt},
		"a dot before a slash":   {keys: append([]string{"a.b"}, run("a/%02d", 40)...), want: ByteOrder},
		"a slash before a dot":   {keys: append(run("a/%02d", 40), "a.b"), want: Tokens},
		"a sound server":         {keys: run("a/%d", 1), traits: store.Traits{Sound: true}, want: ByteOrder},
		"a server known to fail": {keys: run("%02d", 40), traits: store.Traits{Unsound: "why"}, want: Tokens},
	} {
		s := NewServer("b", store.Traits{}, Known{}, Check)
		a := s.Begin("", "").First()
		r := reply(t, a, "more", c.keys...)
		r.Traits = c.traits
		if s.Notice(a, r); s.State() != c.want {
			t.Errorf("%s: state %d, want %d", name, s.State(), c.want)
		}
	}
}

func TestAPageThatComesAgainShowsNoMoreOrder(t *testing.T) {
	s := NewServer("b", store.Traits{}, Known{}, Check)
	a := s.Begin("", "").First()
	for range ProvenRun {
		s.Notice(a, reply(t, a, "more", "a", "b", "c"))
	}
	if s.State() != Untested {
		t.Fatalf("state %d after one page of three", s.State())
	}
	for _, name := range run("%02d", ProvenRun/2) {
		s.Notice(a, reply(t, a, "more", name+"a", name+"b", name+"c"))
	}
	if s.State() != NoFolders {
		t.Errorf("state %d after enough pages that differ", s.State())
	}
}

func TestTheProbeSettlesTheOrder(t *testing.T) {
	for found, want := range map[string]State{"a/00": ByteOrder, "b": Tokens, "": Tokens} {
		s := NewServer("b", store.Traits{}, Known{Ascending: true}, Check)
		s.Sample("", "a/39")
		if _, asked := s.Probe(); asked || s.Sure() {
			t.Fatal("it is sure, or probes before anything depends on it")
		}
		a, _ := s.Probe()
		r := reply(t, a, "")
		if found != "" {
			r = reply(t, a, "more", found)
		}
		if _, err := s.Probed(a, r, nil); err != nil || s.State() != want {
			t.Errorf("%q after %q: state %d, want %d: %v", found, a.StartAfter, s.State(), want, err)
		}
	}
}

func TestAnEndAfterStartAfterIsOnlyAClaim(t *testing.T) {
	for _, c := range []struct {
		choice     Choice
		startAfter string
		ends       bool
	}{{Check, "", true}, {Check, "a", false}, {Believe, "a", true}} {
		s := NewServer("b", store.Traits{}, Known{}, c.choice)
		a := s.Begin("", "").After(c.startAfter, 0)
		if p := s.Judge(a, reply(t, a, "", "b")); p.Ends != c.ends || p.ClaimsEnd == c.ends {
			t.Errorf("%+v: got %+v", c, p)
		}
	}
}

func TestAPageThatStepsOutOfAFolderIsTrimmed(t *testing.T) {
	s := NewServer("b", store.Traits{}, Known{}, Check)
	a := s.Begin("", "").After("a/b/0", 0)
	if p := s.Judge(a, reply(t, a, "more", "a/b/1", "a/b/2", "a/c", "d")); len(p.Entries) != 2 || p.Next != nil {
		t.Errorf("got %+v, want the first two and no token", p)
	}
}

func TestTokensThatGoRoundFail(t *testing.T) {
	s := NewServer("b", store.Traits{}, Known{}, Check)
	a := s.Begin("", "").First()
	for i, token := range []string{"A", "B", "A"} {
		p := s.Judge(a, reply(t, a, token, fmt.Sprint(i)))
		if errors.Is(p.Err, store.ErrBadReply) != (i == 2) {
			t.Fatalf("page %d: %v", i, p.Err)
		} else if p.Next != nil {
			a = *p.Next
		}
	}
}
