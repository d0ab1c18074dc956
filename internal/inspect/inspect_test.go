package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

func TestAudit(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		f.expect(Command{Action: Audit},
			`TIME                 TURN  ASKER     TOOL    OUTCOME  APPROVAL  DECIDED BY  ARGUMENTS`,
			`2026-01-30 11:30:00  t1    work:ann  refund  done     approved  work:bob    {"order":7}`,
			`2026-02-01 00:30:00  t3    work:ann  refund  not run  open      -           {"order":8}`)
		f.expect(Command{Action: Audit, JSON: true, Thread: "work:C1"},
			`{"at":"2026-01-30T10:30:00Z","turn":"t1","thread":"work:C1","path":"1.1","asker":"work:ann","tool":"refund","args":"{\"order\":7}",`+
				`"side_effect":true,"outcome":"done","approval":"approved","votes":[{"by":"work:bob","at":"2026-01-30T09:30:00Z","approve":true}]}`)
		f.expect(Command{Action: Audit, JSON: true, Since: "2026-02-01"},
			`{"at":"2026-01-31T23:30:00Z","turn":"t3","thread":"work:C2","path":"1.1","asker":"work:ann","tool":"refund","args":"{\"order\":8}",`+
				`"side_effect":false,"outcome":"not run","approval":"open","votes":[{"by":"work:bob","at":"2026-01-31T23:30:00Z","approve":true}]}`)
		f.expect(Command{Action: Audit, JSON: true, User: "work:bob"})
	})
}

func TestUsage(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		f.expect(Command{Action: Usage, Every: "month"},
			`PERIOD   KIND     NAME      INPUT  CACHED  OUTPUT  COST`,
			`2026-01  agent    helper    200    20      40      0.5000`,
			`2026-01  channel  work      200    20      40      0.5000`,
			`2026-01  user     work:ann  100    10      20      0.2500`,
			`2026-01  user     work:bob  100    10      20      0.2500`)
		const used = `"input":100,"cached":10,"output":20,"cost":0.25}`
		f.expect(Command{Action: Usage, JSON: true, By: "agent", Since: "2026-01-31"}, `{"period":"2026-01-31","kind":"agent","name":"helper",`+used)
		f.expect(Command{Action: Usage, JSON: true, User: "work:ann"}, `{"period":"2026-01-30","kind":"user","name":"work:ann",`+used)
		f.expect(Command{Action: Usage, JSON: true, By: "turn", User: "work:bob"}, `{"period":"2026-01-31 10:30:00","kind":"turn","name":"t2",`+used)
	})
}

func TestUndelivered(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		f.expect(Command{Action: Undelivered},
			`TIME                 THREAD   TURN  REASON    TEXT`,
			`NOW  work:C1  t2    archived  Re: Hello?`)
		f.expect(Command{Action: Undelivered, JSON: true},
			`{"id":"t2.0","to":{"channel":"work","chat":"C1"},"turn":"t2","text":"Re: Hello?","revision":1,"queued":"NOW","reason":"archived","at":"NOW"}`)
	})
}

func TestList(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		f.expect(Command{Action: ListThreads},
			`THREAD   ACTIVE               TURNS  UNFINISHED`,
			`work:C1  NOW  2      0`,
			`work:C2  NOW  1      1`)
		f.expect(Command{Action: ListThreads, JSON: true, User: "work:bob"}, `{"thread":"work:C1","active":"NOW","turns":1,"unfinished":0}`)
		f.expect(Command{Action: ListThreads, JSON: true, User: "work:cyd"}, `{"thread":"work:C2","active":"NOW","turns":0,"unfinished":0}`)
		f.expect(Command{Action: ListThreads, JSON: true, User: "work:nobody"})
	})
}

func TestShow(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		f.expect(Command{Action: ShowThreads, Thread: "work:C1"},
			"thread work:C1", "  summary: A refund.", "",
			"2026-01-30 10:30:00  work:ann  t1",
			"  user: Refund 7.", `  call: refund {"order":7}`, "  tool: the start", "  assistant: Done.", "    Anything else?", "",
			"2026-01-31 10:30:00  work:bob  t2", "  user: Hello?", "  failed: no model", "")
		f.expect(Command{Action: ShowThreads, Thread: "work:C2", User: "work:ann"},
			"thread work:C2", "", "2026-02-01 00:30:00  work:ann  t3", "  user: Refund 8.", "  state: unfinished", "")
		f.expect(Command{Action: ShowThreads, User: "work:cyd"}, "thread work:C2", "", "NOW  work:cyd", "  user: cyd: Hm.", "")
		f.fails(Command{Action: ShowThreads, Thread: "work:C"}, errNoThread)
		f.fails(Command{Action: ShowThreads, Thread: "work:C1", User: "work:cyd"}, errNoThread)
	})
}

func TestExport(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		whole := `"results":[{"turn":"t1","path":"1.1","whole":"the start and the end"}]`
		bobs := []string{`"input":"Hello?"`, `"reason":"archived"`, `"key":"work:bob"`}
		anns := []string{`"text":"Done.\nAnything else?"`, `"result":"the start"`, `"state":"approved"`, `"key":"work:ann"`, whole}
		for user, tt := range map[string]struct{ has, lacks []string }{
			"":         {has: append(append([]string{`"summary":"A refund."`}, anns...), bobs...)},
			"work:ann": {anns, append([]string{"summary"}, bobs...)},
			"work:bob": {bobs, anns},
		} {
			out, err := f.run(Command{Action: ExportThreads, Thread: "work:C1", User: user})
			f.ok(err)
			for _, text := range tt.has {
				if !strings.Contains(out, text) {
					f.t.Errorf("the export for %q lacks %s:\n%s", user, text, out)
				}
			}
			for _, text := range tt.lacks {
				if strings.Contains(out, text) {
					f.t.Errorf("the export for %q has %s:\n%s", user, text, out)
				}
			}
		}
		out, err := f.run(Command{Action: ExportThreads})
		if lines := strings.Split(strings.TrimSpace(out), "\n"); err != nil || len(lines) != 2 || !json.Valid([]byte(lines[1])) {
			f.t.Errorf("the whole export: %v\n%s", err, out)
		}
	})
}

func TestOnlyTheAuditEntriesThatWouldGoAreCounted(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		for command, want := range map[Command]string{
			{Thread: "work:C1"}:                   "1",
			{Thread: "work:C1", User: "work:bob"}: "0",
			{Thread: "work:C2"}:                   "0", // It has an entry, but is kept for its unfinished turn.
			{User: "work:ann"}:                    "1",
		} {
			command.Action = CountErasedAudit
			got, err := f.run(command)
			if got != want {
				f.t.Errorf("%+v: got %q (%v), want %s", command, got, err, want)
			}
		}
	})
}

func TestDelete(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		f.fails(Command{Action: DeleteThreads}, errors.New("name a thread"))
		f.fails(Command{Action: DeleteThreads, Thread: "work:C"}, errNoThread)
		out := f.fails(Command{Action: DeleteThreads, User: "work:ann"}, errors.New("thread work:C2 was kept: it has unfinished turns"))
		if out != "threads erased from: 1\n" {
			f.t.Errorf("got %q", out)
		}
		f.expect(Command{Action: ShowThreads, Thread: "work:C1"},
			"thread work:C1", "", "2026-01-31 10:30:00  work:bob  t2", "  user: Hello?", "  failed: no model", "")
		f.expect(Command{Action: DeleteThreads, Thread: "work:C1"}, "threads erased from: 1")
		f.expect(Command{Action: ListThreads, JSON: true}, `{"thread":"work:C2","active":"NOW","turns":1,"unfinished":1}`)
		f.expect(Command{Action: Undelivered, JSON: true})
	})
}

func TestDeleteTakesTheRefusalsOfAChatWithoutTurns(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.accept(chat.Arrival{Posts: []chat.Post{{ID: "alert", To: chat.ParseAddress("work:OPS")}}})
		d, err := f.store.ClaimPost(f.t.Context(), "work")
		f.ok(err)
		f.ok(f.store.SettlePost(f.t.Context(), d, "archived"))
	}, func(f *fixture) {
		f.expect(Command{Action: DeleteThreads, Thread: "work:OPS"}, "threads erased from: 1")
		f.expect(Command{Action: Undelivered, JSON: true})
	})
}

func TestDeleteNamesEveryBusyThread(t *testing.T) {
	bothWays(t, func(f *fixture) {
		for i := range 100 {
			f.ask(chat.TurnID(fmt.Sprint("t", i)), chat.ThreadID(fmt.Sprint("work:C", i)), person("ann"), january(30, 9), "Hello?")
		}
	}, func(f *fixture) {
		f.fails(Command{Action: DeleteThreads, User: "work:ann"}, errors.New("thread work:C99 was kept"))
	})
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = "\x1b[2J\r\t\u009b\u202e\a\nforged"
	bothWays(t, func(f *fixture) {
		thread, by := chat.ThreadID("work:"+hostile), person(hostile)
		f.finish(f.ask("t1", thread, by, january(30, 9), hostile), store.Ending{Outcome: store.Failed, Detail: hostile}, hostile,
			journal.Step{Path: "1.1", Began: january(30, 9), Call: &journal.Call{Tool: hostile, Args: hostile, Outcome: journal.Refused}})
		f.finish(f.ask("t2", thread, by, january(30, 9), hostile), store.Ending{Outcome: store.Answered, Messages: []model.Message{
			{Role: model.RoleAssistant, Text: hostile, Calls: []model.Call{{Name: hostile, Args: hostile}}},
		}}, "")
		f.ask("t3", thread, by, january(30, 9), hostile)
	}, func(f *fixture) {
		for _, action := range []Action{Audit, Usage, ListThreads, ShowThreads, Undelivered, DeleteThreads} {
			out, err := f.run(Command{Action: action, User: "work:" + hostile})
			if err != nil {
				out += err.Error()
			}
			raw := strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
			if raw || strings.Contains(out, "\nforged") || !strings.Contains(out, `\x1b[2J\r\t\u009b\u202e\a`) {
				f.t.Errorf("%s gives %q", action, out)
			}
		}
		out, err := f.run(Command{Action: Audit, JSON: true})
		var a act
		f.ok(errors.Join(err, json.Unmarshal([]byte(out), &a)))
		if a.Args != hostile {
			f.t.Errorf("as JSON, the arguments are %q", a.Args)
		}
	})
}

func TestAnExportHoldsFilesWithTheirBytesAlsoFromBeforeAReset(t *testing.T) {
	bothWays(t, func(f *fixture) {
		support(f)
		put := func(key string, turn chat.TurnID, data string) {
			f.ok(f.store.PutFile(f.t.Context(), "work:C1", chat.File{Key: key, Name: key + ".png", Turn: turn}, []byte(data)))
		}
		put("z", "t1", "ann's \xff")
		put("z.view", "t1", "a smaller copy")
		f.accept(chat.Arrival{Thread: "work:C1", Sender: person("ann"), Reset: true})
		put("a", "t2", "bob's")
	}, func(f *fixture) {
		for user, want := range map[string]string{"": "z.png=ann's \xff;a.png=bob's;", "work:bob": "a.png=bob's;"} {
			out, err := f.run(Command{Action: ExportThreads, Thread: "work:C1", User: user})
			f.ok(err)
			var thread struct {
				Files []struct {
					Name string
					Data []byte
				}
			}
			f.ok(json.Unmarshal([]byte(out), &thread))
			var got strings.Builder
			for _, file := range thread.Files {
				got.WriteString(file.Name + "=" + string(file.Data) + ";")
			}
			if got.String() != want {
				f.t.Errorf("the export for %q has the files %q, want %q", user, &got, want)
			}
		}
	})
}
