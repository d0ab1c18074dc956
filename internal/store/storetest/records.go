package storetest

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/store"
)

// facts is the kind of most records in these tests.
const facts record.Kind[string] = "facts"

func recordTests() []test {
	return []test{
		{"an arrival changes records in its commit, once", recordsInAnArrival},
		{"a step changes records in its commit, under its claim", recordsInAStep},
		{"a replacement does not bring back a deleted record", recordsReplaced},
		{"a record beyond the limits fails its whole commit", recordLimits},
		{"records are listed by kind and owner", recordsByOwner},
		{"records are found by when they are due", recordsByDueTime},
		{"long listings of records are whole while they are changed", longRecordListings},
		{"an expired record counts as deleted, and is swept", recordsExpire},
		{"an owner's records are erased, even in a busy thread", recordsErasedByOwner},
		{"erasing from a thread removes its records", recordsErasedWithThread},
		{"an idle thread takes the records that have no due time", recordsSweptWithThread},
	}
}

// fact returns the change that stores a record whose value is its key.
func (r *fixture) fact(at chat.Record) chat.RecordChange {
	r.t.Helper()
	change, err := facts.Put(at, at.Key)
	r.ok(err)
	return change
}

func (r *fixture) putFacts(records ...chat.Record) {
	r.t.Helper()
	r.ok(r.ChangeRecords(r.ctx, each(records, r.fact)...))
}

func (r *fixture) factsOf(owner record.Owner) []string {
	r.t.Helper()
	values, err := facts.List(r.ctx, r, owner)
	r.ok(err)
	return values
}

func (r *fixture) allFacts() []string { return r.factsOf(record.Owner{}) }

func (r *fixture) hasFact(key string) bool {
	r.t.Helper()
	_, found, err := facts.Get(r.ctx, r, key)
	r.ok(err)
	return found
}

func (r *fixture) dueFacts(by time.Time) []string {
	r.t.Helper()
	return each(all(r, r.DueRecords(r.ctx, string(facts), by)), func(due chat.Record) string { return due.Key })
}

func (r *fixture) nextDue() time.Time {
	r.t.Helper()
	next, err := r.NextDue(r.ctx, string(facts))
	r.ok(err)
	return next
}

func recordsInAnArrival(r *fixture) {
	put := r.fact(chat.Record{Key: "k", Person: "work:ann", Thread: threadOf("a"), Due: r.began.Add(time.Nanosecond), Expires: r.began.Add(time.Hour)})
	a := r.arrival("a", "ann")
	a.Records = []chat.RecordChange{r.fact(chat.Record{Key: "brief"}), put, facts.Delete("brief")}
	r.accept(a)
	r.crash()
	got, err := r.ReadRecord(r.ctx, "facts", "k")
	r.ok(err)
	r.equal("the record", got, put.Record)
	r.equal("all", r.allFacts(), []string{"k"})

	r.accept(chat.Arrival{Key: "delete", Records: []chat.RecordChange{facts.Delete("k"), facts.Delete("never stored")}})
	r.accept(a)
	r.equal("found after the first arrival came again", r.hasFact("k"), false)
}

func recordsInAStep(r *fixture) {
	h := r.begin("a", "first")
	r.record(h, store.Progress{Records: []chat.RecordChange{r.fact(chat.Record{Key: "kept"}), r.fact(chat.Record{Key: "dropped"})}})
	r.crash()
	r.equal("after a crash", r.allFacts(), []string{"dropped", "kept"})
	late := store.Progress{Records: []chat.RecordChange{r.fact(chat.Record{Key: "late"})}}
	r.refused("a write under the lost claim", r.Record(r.ctx, h.Claim, late), store.ErrNotClaimed)
	r.ok(r.Finish(r.ctx, r.claim("first").Claim, store.Progress{Records: []chat.RecordChange{facts.Delete("dropped")}}, answered("first")))
	r.equal("at the end", r.allFacts(), []string{"kept"})
}

func recordsReplaced(r *fixture) {
	r.putFacts(chat.Record{Key: "there"}, chat.Record{Key: "expired", Expires: r.began.Add(-time.Hour)})
	for _, key := range []string{"there", "expired", "missing"} {
		change := r.fact(chat.Record{Key: key, Due: r.began})
		change.IfPresent = true
		r.ok(r.ChangeRecords(r.ctx, change))
	}
	r.equal("replaced", r.dueFacts(r.began), []string{"there"})
}

func recordLimits(r *fixture) {
	value := func(size int) json.RawMessage { return json.RawMessage(`"` + strings.Repeat("x", size-2) + `"`) }
	name := strings.Repeat("n", record.MaxName)
	largest := chat.Record{Kind: name, Key: name, Person: name, Thread: chat.ThreadID(name), Due: r.began, Value: value(record.MaxValue)}
	r.ok(r.ChangeRecords(r.ctx, chat.RecordChange{Record: largest}))
	for what, invalid := range map[string]chat.Record{
		"no kind":       {Key: "k"},
		"no key":        {Kind: "facts"},
		"a long key":    {Kind: "facts", Key: name + "n"},
		"a NUL":         {Kind: "facts", Key: "k", Person: "a\x00b"},
		"invalid UTF-8": {Kind: "facts", Key: "\xff"},
		"a large value": {Kind: "facts", Key: "k", Value: value(record.MaxValue + 1)},
	} {
		a := r.question("a", "ann", what)
		a.Records = []chat.RecordChange{r.fact(chat.Record{Key: "valid"}), {Record: invalid}}
		r.refused(what, r.Accept(r.ctx, a), record.ErrInvalid)
		r.equal("its key is seen", r.seen(a.Key), false)
	}
	r.equal("stored", r.allFacts(), nil)
	r.noTurn()
}

func recordsByOwner(r *fixture) {
	r.putFacts(
		chat.Record{Key: "nobody"}, chat.Record{Key: "ann", Person: "work:ann"}, chat.Record{Key: "anna", Person: "work:anna"},
		chat.Record{Key: "a", Thread: "work:a"}, chat.Record{Key: "topic", Thread: "work:a:topic"},
		chat.Record{Key: "both", Person: "work:ann", Thread: "work:a"}, chat.Record{Key: "moved", Person: "work:ann", Thread: "work:a"},
	)
	r.putFacts(chat.Record{Key: "moved", Person: "work:bob"})
	r.ok(r.ChangeRecords(r.ctx, chat.RecordChange{Record: chat.Record{Kind: "facts2", Key: "ann", Person: "work:ann"}}))
	r.equal("all", r.allFacts(), []string{"a", "ann", "anna", "both", "moved", "nobody", "topic"})
	r.equal("a person's", r.factsOf(record.Owner{Person: "work:ann"}), []string{"ann", "both"})
	r.equal("a thread's", r.factsOf(record.Owner{Thread: "work:a"}), []string{"a", "both"})
	r.equal("a person's in a thread", r.factsOf(record.Owner{Person: "work:ann", Thread: "work:a"}), []string{"both"})
	listed := all(r, r.ListRecords(r.ctx, "", record.Owner{Person: "work:ann"}))
	r.equal("of all kinds", each(listed, func(l chat.Record) string { return l.Kind + "/" + l.Key }), []string{"facts/ann", "facts/both", "facts2/ann"})
}

func recordsByDueTime(r *fixture) {
	r.equal("the next of none", r.nextDue(), time.Time{})
	first, second, distant := r.began, r.began.Add(time.Microsecond), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	r.putFacts(chat.Record{Key: "never"}, chat.Record{Key: "z", Due: first}, chat.Record{Key: "a", Due: second}, chat.Record{Key: "distant", Due: distant})
	r.ok(r.ChangeRecords(r.ctx, chat.RecordChange{Record: chat.Record{Kind: "facts2", Key: "other", Due: first.Add(-time.Hour)}}))
	r.equal("before the first", r.dueFacts(first.Add(-time.Microsecond)), nil)
	r.equal("at the first", r.dueFacts(first), []string{"z"})
	r.equal("at the second", r.dueFacts(second), []string{"z", "a"})
	r.equal("the next", r.nextDue(), first)

	r.ok(r.ChangeRecords(r.ctx, facts.Delete("z"), r.fact(chat.Record{Key: "a"})))
	r.equal("after the changes", r.dueFacts(second), nil)
	r.equal("the next then", r.nextDue(), distant)
}

func longRecordListings(r *fixture) {
	var records []chat.Record
	var keys []string
	for n := range 1001 {
		keys = append(keys, fmt.Sprintf("%04d", n))
		records = append(records, chat.Record{Key: keys[n], Person: "work:ann", Due: r.began.Add(time.Nanosecond)})
	}
	r.putFacts(records...)
	r.equal("a person's", r.factsOf(record.Owner{Person: "work:ann"}), keys)
	var visited []string
	for due, err := range r.DueRecords(r.ctx, string(facts), r.began.Add(time.Second)) {
		r.ok(err)
		visited = append(visited, due.Key)
		if len(visited)%100 == 0 {
			r.ok(r.ChangeRecords(r.ctx, facts.Delete(due.Key)))
		}
	}
	r.equal("due", visited, keys)
}

func recordsExpire(r *fixture) {
	ann, later := record.Owner{Person: "work:ann"}, r.began.Add(time.Hour)
	r.putFacts(
		chat.Record{Key: "expired", Person: ann.Person, Due: r.began, Expires: r.began.Add(-time.Hour)},
		chat.Record{Key: "expiring", Person: ann.Person, Due: later, Expires: later},
		chat.Record{Key: "lasting", Person: ann.Person},
	)
	r.equal("found", []bool{r.hasFact("expired"), r.hasFact("expiring")}, []bool{false, true})
	r.equal("listed", r.factsOf(ann), []string{"expiring", "lasting"})
	r.equal("due", r.dueFacts(later), []string{"expiring"})
	r.equal("the next", r.nextDue(), later)
	r.ok(r.Sweep(r.ctx, later, 0))
	r.equal("after the sweep", r.factsOf(ann), []string{"lasting"})
	removed, err := r.EraseRecords(r.ctx, ann)
	r.ok(err)
	r.equal("still stored", removed, map[string]int{"facts": 1})
}

func recordsErasedByOwner(r *fixture) {
	r.ask("a", "unfinished")
	r.putFacts(
		chat.Record{Key: "ann", Person: "work:ann"}, chat.Record{Key: "ann-a", Person: "work:ann", Thread: "work:a", Due: r.began},
		chat.Record{Key: "bob-a", Person: "work:bob", Thread: "work:a"}, chat.Record{Key: "nobody"},
	)
	_, err := r.EraseRecords(r.ctx, record.Owner{})
	r.refused("no owner", err, store.ErrNoOwner)
	_, err = r.Erase(r.ctx, "work:a", "")
	r.refused("a busy thread", err, store.ErrBusy)
	removed, err := r.EraseRecords(r.ctx, record.Owner{Person: "work:ann"})
	r.ok(err)
	r.equal("removed", removed, map[string]int{"facts": 2})
	r.equal("left", r.allFacts(), []string{"bob-a", "nobody"})
	r.equal("the next", r.nextDue(), time.Time{})
}

// recordsInTwoThreads has Ann and Bob speak in the thread a, and stores records in it and elsewhere.
func recordsInTwoThreads(r *fixture) {
	r.converse("a", "ann", "first")
	r.converse("a", "bob", "second")
	r.putFacts(
		chat.Record{Key: "a", Thread: "work:a"}, chat.Record{Key: "ann", Person: "work:ann"},
		chat.Record{Key: "ann-a", Person: "work:ann", Thread: "work:a"}, chat.Record{Key: "ann-b", Person: "work:ann", Thread: "work:b"},
		chat.Record{Key: "bob-due", Person: "work:bob", Thread: "work:a", Due: r.began},
	)
}

func recordsErasedWithThread(r *fixture) {
	recordsInTwoThreads(r)
	r.erase("a", "work:ann")
	r.equal("without Ann's part", r.allFacts(), []string{"a", "ann", "ann-b", "bob-due"})
	r.erase("a", "")
	r.equal("without the thread", r.allFacts(), []string{"ann", "ann-b"})
	r.equal("found a thread that has only a record", r.erase("b", ""), true)
	r.equal("without that", r.allFacts(), []string{"ann"})
}

func recordsSweptWithThread(r *fixture) {
	recordsInTwoThreads(r)
	r.ok(r.Sweep(r.ctx, time.Now().Add(2*time.Hour), time.Hour))
	r.equal("threads", r.threadIDs(), nil)
	r.equal("left", r.allFacts(), []string{"ann", "ann-b", "bob-due"})
}
