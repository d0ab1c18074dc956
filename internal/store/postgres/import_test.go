package postgres

import (
	"context"
	"encoding/json"
	"iter"
	"path/filepath"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// filled returns a bbolt store with a record of each kind, and its finished turn.
func filled(t *testing.T) (*bolt.Store, chat.TurnID) {
	s, err := bolt.Open(filepath.Join(t.TempDir(), "spool.db"))
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	ctx, first := t.Context(), question("a")
	first.Key, first.Heard = "seen", []chat.Remark{{Sender: first.Sender, Text: "overheard"}}
	check(t, s.Accept(ctx, first))
	done, _ := claimTurn(t, s)
	check(t, s.PutFile(ctx, first.Thread, chat.File{Key: "file", Turn: done.ID}, []byte("\x00\xff")))
	check(t, s.Finish(ctx, done, store.Progress{
		Steps: []journal.Step{{Path: "1.1", Call: &journal.Call{Outcome: journal.Done, Result: "w", Whole: "whole \x00\xff"}}},
		Day:   "2026-01-01", Spent: model.Usage{Input: 7, Cost: 0.5}, Posts: notice("a", "refused").Posts,
	}, store.Ending{Outcome: store.Answered, Messages: []model.Message{{Text: "said"}}}))
	check(t, s.SettlePost(ctx, claimPost(t, s), "no such chat"))

	check(t, s.Accept(ctx, question("a")))
	c, _ := claimTurn(t, s)
	a := chat.Approval{ID: "ap", Turn: c.ID, PostID: "card", To: c.Address, Quorum: 1, Expires: time.Now().Add(time.Hour), State: chat.ApprovalOpen}
	timer := store.Wait{ID: "timer", Kind: "timer", Path: "1.2.wait", Until: time.Now().Add(time.Minute).Truncate(time.Second)}
	check(t, s.Suspend(ctx, c, store.Progress{Posts: []chat.Post{a.Card()}}, []store.Wait{store.ApprovalWait(a, time.Now()), timer}))
	card := claimPost(t, s)
	card.Parts = []chat.Landing{{ID: "m1", Revision: 1}}
	check(t, s.SettlePost(ctx, card, ""))

	check(t, s.Accept(ctx, question("pending")))
	check(t, s.Accept(ctx, notice("a", "z")))
	check(t, s.Accept(ctx, notice("a", "y")))
	check(t, s.State().Put(ctx, "lasting", "1", 0))
	check(t, s.State().Put(ctx, "brief", "2", time.Hour))
	fact := chat.Record{Kind: "facts", Key: "k", Person: "work:ann", Thread: "work:a", Due: time.Now(), Expires: time.Now().Add(time.Hour), Value: []byte(`"tea"`)}
	check(t, s.ChangeRecords(ctx, chat.RecordChange{Record: fact}))
	return s, done.ID
}

func collect[T any](t *testing.T, seq iter.Seq2[T, error]) (values []T) {
	for v, err := range seq {
		check(t, err)
		values = append(values, v)
	}
	return values
}

// contents returns what can be read of a store that was filled.
func contents(t *testing.T, s store.Store, done chat.TurnID) string {
	ctx := t.Context()
	all := []any{collect(t, s.Survey(ctx, "", "")), collect(t, s.Turns(ctx, "")), collect(t, s.Ledger(ctx)), collect(t, s.Undelivered(ctx))}
	add := func(v any, err error) {
		check(t, err)
		all = append(all, v)
	}
	add(s.Exchanges(ctx, "work:a", 0, 9))
	add(s.Seen(ctx, "seen"))
	add(s.OpenApproval(ctx, "ap"))
	nextDeadline, err := s.Expire(ctx, time.Now())
	add(nextDeadline.UTC(), err)
	add(s.State().List(ctx, ""))
	add(collect(t, s.ListRecords(ctx, "", record.Owner{Person: "work:ann", Thread: "work:a"})), nil)
	add(s.NextDue(ctx, "facts"))
	add(s.ListFiles(ctx, "work:a", 9))
	_, data, err := s.File(ctx, "work:a", "file")
	add(data, err)
	call, err := s.Result(ctx, "work:a", done, "1.1")
	add([]byte(call.Whole), err)
	text, err := json.Marshal(all)
	check(t, err)
	return string(text)
}

func TestImportCopiesAStoreWhole(t *testing.T) {
	s, ctx := open(t, pgtest.URL(t)), t.Context()
	from, done := filled(t)
	var last [2]int
	census, err := s.Import(ctx, from, func(copied, total int) { last = [2]int{copied, total} })
	check(t, err)
	equal(t, "the census", census, store.Census{
		"keys": 5, "threads": 2, "turns": 3, "steps": 3, "results": 1, "approvals": 1, "memory": 2, "outbox": 3, "refusals": 1, "files": 1, "ledger": 3, "state": 2, "records": 1,
	})
	equal(t, "the last progress", last, [2]int{26, 26})
	equal(t, "the contents", contents(t, s, done), contents(t, from, done))

	check(t, s.Resume(ctx))
	c, _ := claimTurn(t, s)
	equal(t, "the pending turn's chat", c.Address.Chat, "pending")
	check(t, s.Accept(ctx, chat.Arrival{Key: "vote", Vote: &chat.Vote{Approval: "ap", At: time.Now(), Approve: true, Quorum: 1}}))
	c, _ = claimTurn(t, s)
	equal(t, "the decision", c.Approval("ap").State, chat.ApprovalGranted)
	for _, want := range [][]any{{"z", true, 0}, {"y", true, 0}, {"card", false, 1}} {
		d := claimPost(t, s)
		equal(t, "the post, doubtful, parts", []any{d.ID, d.Doubtful, len(d.Parts)}, want)
		check(t, s.SettlePost(ctx, d, ""))
	}
}

// miscounted has a turn that its dump lacks.
type miscounted struct{ store.Source }

func (m miscounted) Census(ctx context.Context) (store.Census, error) {
	census, err := m.Source.Census(ctx)
	census["turns"]++
	return census, err
}

func TestImportRefuses(t *testing.T) {
	url := pgtest.URL(t)
	from, _ := filled(t)
	s, other := open(t, url), node(t, url)
	try := func(from store.Source) error {
		_, err := s.Import(t.Context(), from, func(int, int) {})
		return err
	}
	failsWith(t, try(from), "the database is in use")
	check(t, other.Close())
	failsWith(t, try(miscounted{from}), "the count of turns would be 3 and not 4")
	check(t, try(from))
	failsWith(t, try(from), "the database is not empty")
}
