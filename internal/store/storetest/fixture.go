package storetest

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

// channel is where the tests talk. They name a thread by its chat, and a turn by its input.
const channel = "work"

// fixture is a store under test. Its own methods end the test at an error.
type fixture struct {
	store.Store
	t       *testing.T
	ctx     context.Context
	backend Backend
	began   time.Time
	serial  atomic.Int64
}

// address returns that of a room, which is a chat or, as "chat:thread", a thread in one.
func address(room string) chat.Address {
	chatID, thread, _ := strings.Cut(room, ":")
	return chat.Address{Channel: channel, Chat: chatID, Thread: thread}
}

func threadOf(room string) chat.ThreadID { return address(room).ThreadID() }
func person(id string) chat.Sender       { return chat.Sender{Channel: channel, ID: id} }

func (r *fixture) open() {
	r.t.Helper()
	st, err := r.backend.Open()
	r.ok(err)
	r.Store = st
}

func (r *fixture) start() {
	r.t.Helper()
	r.open()
	r.ok(r.Resume(r.ctx))
}

func (r *fixture) restart() {
	r.t.Helper()
	r.ok(r.Close())
	r.start()
}

func (r *fixture) crash() {
	r.t.Helper()
	r.ok(r.backend.Crash(r.Store))
	r.start()
}

func (r *fixture) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *fixture) refused(what string, err, want error) {
	r.t.Helper()
	if !errors.Is(err, want) {
		r.t.Fatalf("%s: got the error %v, want %v", what, err, want)
	}
}

// equal compares stored forms, to which a time's monotonic reading and a list's being nil do not belong.
func (r *fixture) equal(what string, got, want any) {
	r.t.Helper()
	form := func(v any) string {
		data, err := json.Marshal(v)
		r.ok(err)
		if string(data) == "[]" || string(data) == "{}" {
			return "null"
		}
		return string(data)
	}
	if form(got) != form(want) {
		r.t.Fatalf("%s:\n got %s\nwant %s", what, form(got), form(want))
	}
}

func all[T any](r *fixture, seq iter.Seq2[T, error]) (values []T) {
	r.t.Helper()
	for v, err := range seq {
		r.ok(err)
		values = append(values, v)
	}
	return values
}

func each[T, U any](values []T, part func(T) U) (parts []U) {
	for _, v := range values {
		parts = append(parts, part(v))
	}
	return parts
}

func (r *fixture) unique() string { return strconv.FormatInt(r.serial.Add(1), 10) }

func (r *fixture) arrival(room, who string) chat.Arrival {
	return chat.Arrival{Key: "event:" + r.unique(), At: r.began, Thread: threadOf(room), Sender: person(who)}
}

// question returns an arrival whose turn is younger than any before.
func (r *fixture) question(room, who, input string) chat.Arrival {
	a, at := r.arrival(room, who), r.began.Add(time.Duration(r.serial.Add(1))*time.Millisecond)
	a.Request = &chat.Request{ID: chat.NewTurnID(at), At: at, Address: address(room), Sender: a.Sender, Agent: "helper", Input: input}
	return a
}

func (r *fixture) accept(a chat.Arrival) {
	r.t.Helper()
	r.ok(r.Accept(r.ctx, a))
}

func (r *fixture) ask(room, input string) chat.TurnID {
	r.t.Helper()
	a := r.question(room, "ann", input)
	r.accept(a)
	return a.Request.ID
}

func (r *fixture) overhear(room, who string, texts ...string) {
	r.t.Helper()
	a := r.arrival(room, who)
	a.Heard = each(texts, func(text string) chat.Remark { return chat.Remark{Sender: a.Sender, Text: text} })
	r.accept(a)
}

func (r *fixture) stop(room string, turns ...chat.TurnID) {
	r.t.Helper()
	a := r.arrival(room, "ann")
	a.Stop = turns
	r.accept(a)
}

// reset makes the room "a" forget what came before, and stops some of its turns.
func (r *fixture) reset(turns ...chat.TurnID) {
	r.t.Helper()
	a := r.arrival("a", "ann")
	a.Stop, a.Reset = turns, true
	r.accept(a)
}

func (r *fixture) seen(key string) bool {
	r.t.Helper()
	seen, err := r.Seen(r.ctx, key)
	r.ok(err)
	return seen
}

func (r *fixture) thread(room string) chat.Thread {
	r.t.Helper()
	thread, err := r.Thread(r.ctx, threadOf(room))
	r.ok(err)
	return thread
}

func (r *fixture) turns(room string) []store.Trace {
	r.t.Helper()
	return all(r, r.Turns(r.ctx, threadOf(room)))
}

func inputs(turns []store.Trace) []string {
	return each(turns, func(t store.Trace) string { return t.Input })
}

// held is a claim, and the context that its interrupt ends.
type held struct {
	store.Claim
	ctx context.Context
}

func (r *fixture) claimAny() *held {
	r.t.Helper()
	ctx, interrupt := context.WithCancelCause(r.ctx)
	c, err := r.Claim(r.ctx, interrupt)
	r.ok(err)
	return &held{c, ctx}
}

func (r *fixture) claim(input string) *held {
	r.t.Helper()
	h := r.claimAny()
	r.equal("the claimed turn", h.Input, input)
	return h
}

func (r *fixture) begin(room, input string) *held {
	r.t.Helper()
	r.ask(room, input)
	return r.claim(input)
}

func (r *fixture) noTurn() {
	r.t.Helper()
	r.finish(r.begin("probe"+r.unique(), "none but the probe"))
}

func (r *fixture) record(h *held, p store.Progress) {
	r.t.Helper()
	r.ok(r.Record(r.ctx, h.Claim, p))
}

func answered(input string) store.Ending {
	return store.Ending{Outcome: store.Answered, Messages: []model.Message{{Role: model.RoleUser, Text: input}}}
}

func (r *fixture) finish(h *held, posts ...chat.Post) {
	r.t.Helper()
	r.ok(r.Finish(r.ctx, h.Claim, store.Progress{Posts: posts}, answered(h.Input)))
}

// converse runs a whole turn with these steps.
func (r *fixture) converse(room, who, input string, steps ...journal.Step) chat.TurnID {
	r.t.Helper()
	r.accept(r.question(room, who, input))
	h := r.claim(input)
	r.ok(r.Finish(r.ctx, h.Claim, store.Progress{Steps: steps}, answered(input)))
	return h.ID
}

func call(path journal.Path, outcome journal.Outcome) journal.Step {
	return journal.Step{Path: path, Call: &journal.Call{Tool: "refund", Args: `{"order":"7"}`, Effect: true, Outcome: outcome}}
}

// cutCall returns a step at the path 1.1 whose result was cut.
func cutCall(whole string) journal.Step {
	step := call("1.1", journal.Done)
	step.Call.Result, step.Call.Whole = whole[:1], whole
	return step
}

func (r *fixture) result(room string, turn chat.TurnID, path journal.Path) *journal.Call {
	r.t.Helper()
	c, err := r.Result(r.ctx, threadOf(room), turn, path)
	r.ok(err)
	return c
}
