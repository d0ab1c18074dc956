package bolt

import (
	"io"
	"os"
	"slices"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

func TestASnapshotHoldsNoTransactionAndSeesNoLaterWrite(t *testing.T) {
	s, ctx := open(t, tempPath(t)), t.Context()
	check(t, s.State().Put(ctx, "note", "before", 0))
	snapshot, size, err := s.Snapshot()
	check(t, err)
	defer snapshot.Close()
	if n := s.db.Stats().OpenTxN; n > 0 {
		t.Errorf("%d transactions wait for the reader", n)
	}
	check(t, s.State().Put(ctx, "note", "after", 0))

	data, err := io.ReadAll(snapshot)
	check(t, err)
	path := tempPath(t)
	check(t, os.WriteFile(path, data[:size], 0o600))
	if note, err := open(t, path).State().Get(ctx, "note"); note != "before" {
		t.Errorf("the snapshot has %q (%v)", note, err)
	}
}

func TestAbandonLeavesOnlyNoticesToSend(t *testing.T) {
	s, ctx, to := open(t, tempPath(t)), t.Context(), chat.Address{Channel: "work", Chat: "C1"}
	check(t, s.Accept(ctx, chat.Arrival{
		Key: "job", Thread: to.ThreadID(), Request: &chat.Request{ID: "j", Address: to, Job: "digger"},
		Posts: []chat.Post{{ID: "answer", To: to, Text: "Done."}, {ID: "j.0", To: to, Text: "Dig", Preview: true}},
	}))
	check(t, s.Accept(ctx, chat.Arrival{Key: "stop", Thread: to.ThreadID(), Stop: []chat.TurnID{"j"}}))
	n, err := s.Abandon(ctx, "restored", func(id chat.TurnID) string { return "gave up " + string(id) }, func(store.Trace) store.Progress { return store.Progress{} })
	check(t, err)
	if n != (Abandoned{Turns: 1, Posts: 1}) {
		t.Errorf("it counts %+v", n)
	}

	thread, err := s.Thread(ctx, to.ThreadID())
	check(t, err)
	if len(thread.Turns) > 0 || thread.Job("j").State != chat.JobCancelled {
		t.Errorf("the thread can go on: %+v", thread)
	}
	var texts []string
	for r, err := range s.Undelivered(ctx) {
		check(t, err)
		texts = append(texts, r.Reason+": "+r.Text)
	}
	check(t, s.view(func(t *tx) {
		for key := range t.scan(bucketOutbox, "", "") {
			texts = append(texts, t.post(key).Text)
		}
	}))
	if want := []string{"restored: Done.", "gave up j"}; !slices.Equal(texts, want) {
		t.Errorf("the refusals and the outbox are %q, want %q", texts, want)
	}
}
