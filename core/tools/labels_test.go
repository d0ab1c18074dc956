package tools_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/coretest"
)

func wantNeeds(t *testing.T, what string, got [][]string, want ...[]string) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s needs %q, want %q", what, got, want)
	}
}

func TestAToolWithRolesIsOfferedToThoseWhoHoldOneAndLabelsItsResult(t *testing.T) {
	for _, err := range []error{nil, tools.Fail("low", "It is only 12.")} {
		salary := new(coretest.Runs).Tool("salary", tools.ReadOnly, coretest.Returns("12", err))
		salary.Roles = []string{"finance", "staff"}
		turn := coretest.NewTurn(t, "")
		if tools.Gather(t.Context(), turn.Scope(), salary).Has("salary") {
			t.Error("it is offered to someone without a role")
		}
		turn.Asker.Roles = []string{"staff"}
		if !tools.Gather(t.Context(), turn.Scope(), salary).Has("salary") {
			t.Error("it is not offered to someone with one of its roles")
		}
		wantNeeds(t, "the result", mustInvoke(t, turn, salary, "{}").Needs, salary.Roles)
	}
}

// fileStore keeps one thread's files, without their bytes.
type fileStore struct {
	tools.FileStore
	files map[string]chat.File
}

func (s fileStore) PutFile(_ context.Context, _ chat.ThreadID, f chat.File, _ []byte) error {
	s.files[f.Key] = f
	return nil
}

func (s fileStore) File(_ context.Context, _ chat.ThreadID, key string) (*chat.File, []byte, error) {
	f, found := s.files[key]
	if !found {
		return nil, nil, nil
	}
	return &f, nil, nil
}

func TestResultsAndFilesHaveTheLabelsOfEverythingOnTheWayToThem(t *testing.T) {
	turn := coretest.NewTurn(t, "")
	turn.Asker.Roles = []string{"front", "routed", "outer", "read"}
	turn.Config.Agents["assistant"].Roles = []string{"front"}
	turn.Config.Agents["billing"] = &config.Agent{Roles: []string{"routed"}}
	store := fileStore{files: map[string]chat.File{"source": {Key: "source", Needs: [][]string{{"read"}}}}}
	top := turn.Scope()
	top.Files = tools.NewShelf(store, nil, top)
	// A classifier hands its turn on in this way.
	scope := top.Within("billing")
	scope.Agent = "billing"

	var runs coretest.Runs
	var made chat.File
	inner := runs.Tool("inner", tools.ReadOnly, func(ctx context.Context, call tools.Call) (string, error) {
		_, _, err := call.ReadFile(ctx, "source")
		if err == nil {
			made, err = call.KeepFile(ctx, "copy.txt", []byte("text"))
		}
		return "copied", err
	})
	outer := runs.Tool("outer", tools.Nested, func(ctx context.Context, call tools.Call) (string, error) {
		_, err := tools.Set{inner}.Invoke(ctx, call.Scope, call.Path.Child(1), "inner", "{}")
		return "", err
	})
	outer.Roles = []string{"outer"}
	for i, tool := range []*tools.Tool{outer, runs.Tool("later", tools.ReadOnly, nil)} {
		if _, err := (tools.Set{tool}).Invoke(t.Context(), scope, journal.Path("").Child(i+1), tool.Name, "{}"); err != nil {
			t.Fatal(err)
		}
	}
	front, routed, read := []string{"front"}, []string{"routed"}, []string{"read"}
	wantNeeds(t, "the file", made.Needs, front, routed, outer.Roles, read)
	wantNeeds(t, "the inner result", turn.Journal.Call("1.1").Needs, read, front, routed, outer.Roles)
	wantNeeds(t, "a later result", turn.Journal.Call("2").Needs, front, routed)

	top.Asker.Roles = []string{"front", "routed", "read"}
	if f, _, err := top.Files.Get(t.Context(), made.Key); f != nil || err != nil {
		t.Errorf("someone who lacks one of the roles gets %v, %v", f, err)
	}
}

func TestALongResultIsCutAndReadInPagesByThoseWhoMaySeeIt(t *testing.T) {
	whole := "x" + strings.Repeat("€", 12_000) // No page can end at its full size.
	dump := new(coretest.Runs).Tool("dump", tools.ReadOnly, coretest.Returns(whole, nil))
	dump.Roles = []string{"staff"}
	set := tools.Set{dump, tools.ResultReader()}
	turn := coretest.NewTurn(t, "")
	turn.Asker.Roles = dump.Roles
	messages, err := set.Run(t.Context(), turn.Scope(), replyStep(set, "dump"))
	if err != nil {
		t.Fatal(err)
	}
	turn.Journal.Restart()
	readPage := func(path journal.Path, page int) journal.Call {
		call, err := set.Invoke(t.Context(), turn.Scope(), path, set[1].Name, fmt.Sprintf(`{"key":"turn-1.1","page":%d}`, page))
		if err != nil {
			t.Fatal(err)
		}
		return call
	}

	second, third := readPage("2", 2), readPage("3", 3)
	var joined strings.Builder
	for _, page := range []string{messages[0].Text, second.Result, third.Result} {
		text, _, _ := strings.Cut(page, "\n[Cut")
		joined.WriteString(text)
	}
	if joined.String() != whole || !strings.Contains(messages[0].Text, `{"key":"turn-1.1","page":2}`) {
		t.Errorf("the pages have %d of %d bytes, or the first does not lead to the second", joined.Len(), len(whole))
	}
	wantNeeds(t, "a page", second.Needs, dump.Roles)
	wantEnd(t, readPage("4", 4), journal.Failed, "not_found")

	replayed, err := set.Invoke(t.Context(), turn.Scope(), "1.1", "dump", "{}")
	if err != nil || replayed.Result != whole {
		t.Errorf("a call by the config gets %d bytes, and %v", len(replayed.Result), err)
	}
	turn.Asker.Roles = nil
	wantEnd(t, readPage("5", 2), journal.Failed, "not_found")
}

func TestAResultThatWasNotCutIsReadBackWithItsLabels(t *testing.T) {
	dump := new(coretest.Runs).Tool("dump", tools.ReadOnly, coretest.Returns("the rows", nil))
	dump.Roles = []string{"staff"}
	set := tools.Set{dump, tools.ResultReader()}
	turn := coretest.NewTurn(t, "")
	turn.Asker.Roles = dump.Roles
	invoke := func(path journal.Path, tool, args string) journal.Call {
		call, err := set.Invoke(t.Context(), turn.Scope(), path, tool, args)
		if err != nil {
			t.Fatal(err)
		}
		return call
	}
	invoke("1.1", "dump", "{}")
	invoke("1.2.step", "dump", "{}")

	read := invoke("2", set[1].Name, `{"key":"turn-1.1","page":1}`)
	if read.Result != "the rows" {
		t.Errorf("read %q", read.Result)
	}
	wantNeeds(t, "the result", read.Needs, dump.Roles)
	wantEnd(t, invoke("3", set[1].Name, `{"key":"turn-1.2.step","page":1}`), journal.Failed, "not_found")
	turn.Asker.Roles = nil
	wantEnd(t, invoke("4", set[1].Name, `{"key":"turn-1.1","page":1}`), journal.Failed, "not_found")
}
