package cover

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A fixture is the cover of a whole bucket, and its one task.
type fixture struct {
	*Cover
	t    *testing.T
	task *Task
}

func start(t *testing.T, choice trust.Choice, m Method) fixture {
	t.Helper()
	c := New([]Unit{{Kind: Tree}}, false, &guide.Guide{}, trust.NewServer("b", store.Traits{}, trust.Known{}, choice), new(uint64))
	task, _, _ := c.Open()
	c.Start(task, m)
	return fixture{c, t, task}
}

// answer gives r a page of entries, and expects those of them that are new.
func (f fixture) answer(r *Request, token, entries, want string) Result {
	f.t.Helper()
	l := store.Listing{Truncated: token != "", Token: token}
	for key := range strings.FieldsSeq(entries) {
		l.Objects = append(l.Objects, store.Entry{Key: key})
	}
	reply, err := l.Check(r.Query)
	if err != nil {
		f.t.Fatal(err)
	}
	res := f.Take(r, f.server.Judge(r.Ask, reply))
	var got []string
	pages, _ := f.Drain()
	for _, p := range pages {
		for _, e := range p.Entries {
			got = append(got, e.Key)
		}
	}
	if strings.Join(got, " ") != want {
		f.t.Fatalf("of %q came %q, want %q", entries, got, want)
	}
	return res
}

func (f fixture) next() *Request { return f.Continue(f.task, f.task.Gaps()[0]) }

func TestOverlappingRepliesGiveEachKeyOnce(t *testing.T) {
	f := start(t, trust.Believe, Method{})
	first := f.next()
	f.answer(first, "1", "a b", "a b")
	f.answer(first, "1", "a b", "")
	f.answer(f.Cut(f.task, "d", 0), "2", "e f", "e f")
	if units, _ := f.Position(); len(units) != 1 || !reflect.DeepEqual(units[0].Done, []Stretch{{"", "b"}, {"e", "f"}}) {
		t.Errorf("left: %+v", units)
	}
	f.answer(f.next(), "3", "c e", "c")
	if f.answer(f.next(), "", "g", "g"); !f.Finished() {
		t.Error("it has not finished")
	}
}

func TestACutThatFindsNothingMarksNothing(t *testing.T) {
	f := start(t, trust.Believe, Method{})
	f.answer(f.next(), "1", "a", "a")
	f.answer(f.Cut(f.task, "m", 0), "", "", "")
	f.answer(f.next(), "", "b z", "b z")
}

func TestAChainIsDoneOnlyAsAWhole(t *testing.T) {
	f := start(t, trust.Avoid, Method{})
	if f.Cut(f.task, "m", 0) != nil {
		t.Error("it offers StartAfter")
	}
	f.answer(f.Next(f.task), "1", "b a", "a b")
	if units, discard := f.Position(); len(units) != 1 || len(units[0].Done) > 0 || len(discard) != 1 {
		t.Errorf("left: %+v, less the pages %v", units, discard)
	}
	f.answer(f.Next(f.task), "", "c", "c")
	if units, discard := f.Position(); len(units)+len(discard) > 0 {
		t.Errorf("left: %+v, less the pages %v", units, discard)
	}
}

func TestFoldersThatWaitAreInThePosition(t *testing.T) {
	f := start(t, trust.Avoid, Method{Level: true})
	level := f.answer(f.Next(f.task), "", "a b/ c d/", "a").Levels[0]
	f.Enter(level, 1)
	units, _ := f.Position()
	var got string
	for _, u := range units {
		got += fmt.Sprintf("%s %q;", u.Kind, u.Range)
	}
	if want := `tree {"b/" "" ""};folder {"" "d.\xff\xff" "d/\xff\xff"};`; got != want {
		t.Errorf("left: %s\nwant: %s", got, want)
	}
}

func TestBranchesByAnotherDelimiterAreNotSharedOnTheServersWord(t *testing.T) {
	for beyond, shared := range map[string]bool{"": true, "c.1": false} {
		f := start(t, trust.Check, Method{ByToken: true})
		b := f.Branches(f.task, ".")
		f.answer(b.Next(), "", "a. b.", "")
		if _, ok := f.Share(b, nil); ok {
			t.Fatal("shared at once")
		}
		f.answer(b.Next(), "", beyond, "")
		if _, ok := f.Share(b, nil); ok != shared {
			t.Errorf("with %q beyond them, shared is %v", beyond, ok)
		}
	}
}

func TestOnlyAKeyThatWasSeenShowsAFolder(t *testing.T) {
	for last, want := range map[string]trust.State{"a/1": trust.InDoubt, "a/\xff\xff": trust.NoFolders} {
		s := trust.NewServer("b", store.Traits{}, trust.Known{Ascending: true}, trust.Check)
		if New([]Unit{{Kind: Tree, Done: []Stretch{{Last: last}}}}, false, &guide.Guide{}, s, new(uint64)).Open(); s.State() != want {
			t.Errorf("after %q: state %d, want %d", last, s.State(), want)
		}
	}
}

func TestAFailurePastTheLastKeyIsStillAHole(t *testing.T) {
	known := trust.Known{Ascending: true, ByteOrder: true}
	c := New([]Unit{{Kind: Tree, Range: keys.Range{Until: "b"}}}, false, &guide.Guide{}, trust.NewServer("b", store.Traits{}, known, trust.Check), new(uint64))
	task, _, _ := c.Open()
	c.Start(task, Method{})
	f := fixture{c, t, task}
	f.answer(f.next(), "1", "a b", "a b")
	f.Fail(task, store.ErrDenied)
	if holes := f.Holes(); len(holes) != 1 || !errors.Is(holes[0].Err, store.ErrDenied) {
		t.Errorf("holes: %+v", holes)
	}
}
