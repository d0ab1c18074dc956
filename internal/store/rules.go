package store

import (
	"math"
	"slices"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
)

// TurnIndex is the index of a turn's exchange. It puts that after the remarks which share its number.
const TurnIndex = math.MaxUint64

// Tx is one transaction of a store. It keeps its first error to itself:
// after one, reads give empty records and nothing is committed.
type Tx interface {
	// Thread returns a thread, which no other transaction changes until this one has ended.
	Thread(id chat.ThreadID) *ThreadInfo
	// PutThread stores a thread that has just been active, and offers the turns that can run.
	PutThread(thread *ThreadInfo)
	// Turn returns a turn of a thread that has been read, or an empty one.
	Turn(id chat.TurnID) *Turn
	AddTurn(turn *Turn)
	PutTurn(turn *Turn)
	// Interrupt tells whoever has claimed a turn that it was stopped, once that is committed.
	Interrupt(turn *Turn)
	PutStep(turn chat.TurnID, step journal.Step)
	DeleteStep(turn chat.TurnID, path journal.Path)
	// Awaiting returns the turn of a listed approval, or an empty one.
	Awaiting(approval string) *Turn
	ListApproval(turn *Turn, a chat.Approval)
	UnlistApproval(id string)
	// PutPost adds a post, or revises one. A revision of one that is still owed keeps its place and its loading sign.
	PutPost(p chat.Post)
	// PutExchange stores an exchange. The index orders those that share a number.
	PutExchange(thread chat.ThreadID, number, index uint64, e memory.Exchange)
	DeleteExchange(thread chat.ThreadID, number, index uint64)
	Charge(turn *Turn, day Day, spent model.Usage)
	// PutRecord checks a record against the limits and stores it. With ifPresent, it only replaces one.
	PutRecord(r chat.Record, ifPresent bool)
	DeleteRecord(kind, key string)
}

// Rules is what the operations of a [Store] do to its records, whichever database
// holds them. The store has by then checked the arrival's key, or the claim's fence.
type Rules struct{ Tx }

// Accept applies an arrival.
func (r Rules) Accept(a chat.Arrival) {
	if a.Thread != "" {
		r.changeThread(a)
	}
	if v := a.Vote; v != nil {
		r.changeApproval(v.Approval, func(approval *chat.Approval) { approval.Cast(*v) })
	}
	for _, p := range a.Posts {
		r.PutPost(p)
	}
	r.ChangeRecords(a.Records)
}

func (r Rules) changeThread(a chat.Arrival) {
	thread := r.Thread(a.Thread)
	if a.Reset {
		thread.Reset()
	}
	thread.Apply(a)
	for _, id := range a.Stop {
		if thread.Turn(id) != nil {
			turn := r.Turn(id)
			r.withdraw(turn)
			r.PutTurn(turn)
			r.Interrupt(turn)
		}
	}
	for _, remark := range a.Heard {
		r.PutExchange(thread.ID, thread.End, thread.Remarks, memory.Overheard(remark, time.Now()))
		if thread.Remarks >= memory.MaxRemarks {
			r.DeleteExchange(thread.ID, thread.End, thread.Remarks-memory.MaxRemarks)
		}
		thread.Remarks++
	}
	for _, id := range a.Resume {
		if thread.Turn(id) == nil {
			continue
		}
		if turn := r.Turn(id); turn.Outcome != "" {
			turn.Reopen()
			r.PutTurn(turn)
		}
	}
	if a.Request != nil {
		r.AddTurn(&Turn{Request: *a.Request})
	}
	r.PutThread(thread)
}

// Change is what a write under a claim does besides its progress, to a thread and a turn that are then stored.
type Change func(r Rules, thread *ThreadInfo, turn *Turn)

// Advance applies progress to an unfinished turn of a thread, and then any change.
func (r Rules) Advance(thread *ThreadInfo, turn *Turn, p Progress, change Change) {
	thread.Turn(turn.ID).Begun = true
	turn.Advance(p)
	for _, step := range p.Steps {
		r.PutStep(turn.ID, step)
	}
	for _, id := range p.Joined {
		if queued := thread.Turn(id); queued == nil || queued.Begun {
			continue
		}
		joined := r.Turn(id)
		joined.Outcome, joined.Detail, joined.Ended = Joined, string(turn.ID), time.Now()
		r.PutTurn(joined)
		thread.Remove(id)
	}
	for _, post := range p.Posts {
		r.PutPost(post)
	}
	r.ChangeRecords(p.Records)
	if change != nil {
		change(r, thread, turn)
	}
	r.PutTurn(turn)
	r.PutThread(thread)
	if p.Spent != (model.Usage{}) {
		r.Charge(turn, p.Day, p.Spent)
	}
}

// Suspension is the change of [Queue.Suspend].
func Suspension(awaited []chat.Approval) Change {
	return func(r Rules, thread *ThreadInfo, turn *Turn) {
		pending := thread.Turn(turn.ID)
		pending.Waiting = !pending.Stopped
		for _, a := range awaited {
			if known := turn.Approval(a.ID); known == nil {
				turn.Approvals = append(turn.Approvals, a)
				r.ListApproval(turn, a)
			} else if known.State != chat.ApprovalOpen {
				pending.Waiting = false
			}
		}
		if pending.Stopped {
			r.withdraw(turn)
		}
		turn.Round++
	}
}

// Conclusion is the change of [Queue.Finish].
func Conclusion(end Ending) Change {
	return func(r Rules, thread *ThreadInfo, turn *Turn) {
		r.withdraw(turn)
		end := thread.Conclude(turn, end, time.Now())
		if len(end.Messages) > 0 {
			r.PutExchange(thread.ID, thread.End, TurnIndex, memory.Exchange{Turn: turn.ID, At: turn.At, Speaker: turn.Sender.Key(), Messages: end.Messages})
			thread.End, thread.Remarks = thread.End+1, 0
		}
		if end.Report != nil {
			r.AddTurn(&Turn{Request: *end.Report})
		}
	}
}

// Expire closes an approval that is due.
func (r Rules) Expire(id string) {
	r.changeApproval(id, func(a *chat.Approval) { a.Close(chat.ApprovalExpired, a.Expires) })
}

// changeApproval changes an approval if it is open, and wakes its turn if that closes it.
func (r Rules) changeApproval(id string, change func(*chat.Approval)) {
	turn := r.Awaiting(id)
	a := turn.Approval(id)
	if a == nil || a.State != chat.ApprovalOpen {
		return
	}
	change(a)
	r.publish(a)
	r.PutTurn(turn)
	if a.State != chat.ApprovalOpen {
		thread := r.Thread(turn.Address.ThreadID())
		thread.Wake(turn.ID)
		r.PutThread(thread)
	}
}

// withdraw closes the open approvals of a turn, which the caller then stores.
func (r Rules) withdraw(turn *Turn) {
	for i := range turn.Approvals {
		if a := &turn.Approvals[i]; a.State == chat.ApprovalOpen {
			a.Close(chat.ApprovalWithdrawn, time.Now())
			r.publish(a)
		}
	}
}

// publish revises the card of an approval that has changed.
func (r Rules) publish(a *chat.Approval) {
	r.PutPost(a.Card())
	if a.State != chat.ApprovalOpen {
		r.UnlistApproval(a.ID)
	}
}

// PutPreview is [Outbox.PutPreview].
func (r Rules) PutPreview(p chat.Post) {
	if turn := r.Turn(p.Turn); turn.Outcome == "" && turn.PostID() == p.ID {
		r.PutPost(p)
	}
}

// SaveSummary is [memory.Store.SaveSummary].
func (r Rules) SaveSummary(id chat.ThreadID, summary memory.Summary) {
	if thread := r.Thread(id); thread.First < summary.Upto && summary.Upto <= thread.End {
		thread.Summary = summary
		r.PutThread(thread)
	}
}

// OpenApprovals returns those of the turn's approvals that are yet to be decided.
func (t *Turn) OpenApprovals() []chat.Approval {
	return slices.DeleteFunc(slices.Clone(t.Approvals), func(a chat.Approval) bool { return a.State != chat.ApprovalOpen })
}

// Behind returns the turns of [Queue.Queued].
func (t *ThreadInfo) Behind(claimed chat.TurnID) (queued []chat.TurnID) {
	if own := t.Turn(claimed); own == nil || own.Stopped {
		return nil
	}
	for _, p := range t.Turns {
		if p.ID != claimed && !p.Begun && !p.Stopped {
			queued = append(queued, p.ID)
		}
	}
	return queued
}

// Forget removes what the thread's own record holds of a person.
func (t *ThreadInfo) Forget(person string) {
	t.Summary = memory.Summary{}
	t.Jobs = slices.DeleteFunc(t.Jobs, func(j chat.Job) bool { return j.Asker == person })
	t.Followers = slices.DeleteFunc(t.Followers, func(f chat.Follower) bool { return f.Key == person })
	if t.LastAsker == person {
		t.LastAsker = ""
	}
}

// Idle reports whether the thread has nothing unfinished, and has not changed since a time.
func (t *ThreadInfo) Idle(since time.Time) bool { return len(t.Turns) == 0 && t.Active.Before(since) }
