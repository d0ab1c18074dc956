package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
)

// remember gives the first step's thread its history, in the store at a path, as turns that have ended.
func (p *testRun) remember(ctx context.Context, path string) (err error) {
	if len(p.test.History) == 0 {
		return nil
	}
	st, err := bolt.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	if err := st.Resume(ctx); err != nil {
		return err
	}
	from := p.sender(cmp.Or(p.test.Steps[0].From, p.test.From), p.test.Channel)
	at, _ := p.place(&p.test.Steps[0], from)

	var exchange []model.Message
	var unanswered []chat.Remark
	for i, m := range p.test.History {
		if m.Bot == "" && len(m.Calls) == 0 {
			speaker := from
			speaker.Name = cmp.Or(m.Name, from.Name)
			exchange, unanswered = append(exchange, memory.Said(speaker, m.User, at.Direct)), append(unanswered, chat.Remark{Sender: speaker, Text: m.User})
			continue
		}
		reply, results := model.Message{Role: model.RoleAssistant, Text: m.Bot}, []model.Message{}
		for j, call := range m.Calls {
			id := fmt.Sprintf("call_%d_%d", i, j)
			reply.Calls = append(reply.Calls, model.Call{ID: id, Name: call.Call, Args: resultText(call.Args)})
			results = append(results, model.Message{Role: model.RoleTool, CallID: id, Text: resultText(call.Result), Failed: call.Failed})
		}
		exchange, unanswered = append(append(exchange, reply), results...), nil
		if len(m.Calls) == 0 {
			if err := p.keepExchange(ctx, st, at, from, exchange); err != nil {
				return err
			}
			exchange = nil
		}
	}
	if at.Direct || len(unanswered) < len(exchange) {
		return p.keepExchange(ctx, st, at, from, exchange)
	}
	// What was said since the last answer takes no room in the window.
	return st.Accept(ctx, chat.Arrival{Key: "history", At: time.Now(), Thread: at.ThreadID(), Heard: unanswered})
}

func (p *testRun) keepExchange(ctx context.Context, st store.Store, at chat.Address, from chat.Sender, exchange []model.Message) error {
	if len(exchange) == 0 {
		return nil
	}
	now := time.Now()
	r := &chat.Request{ID: chat.NewTurnID(now), At: now, Address: at, Sender: from}
	p.seen[string(r.ID)] = true
	if err := st.Accept(ctx, chat.Arrival{Key: string(r.ID), At: now, Thread: at.ThreadID(), Sender: from, Request: r}); err != nil {
		return err
	}
	claim, err := st.Claim(ctx, func(error) {})
	if err != nil {
		return err
	}
	return st.Finish(ctx, claim, store.Progress{Steps: stepsOfHistory(exchange)}, store.Ending{Outcome: store.Answered, Messages: exchange})
}

// stepsOfHistory returns the journal's steps for the calls of an exchange, from which a result is read back once it has become a stub.
func stepsOfHistory(exchange []model.Message) (steps []journal.Step) {
	var reply journal.Path
	replies := 0
	for i, m := range exchange {
		if m.Role == model.RoleAssistant {
			replies++
			reply = journal.Path("").Child(replies)
		}
		for j, asked := range m.Calls {
			result := exchange[i+1+j]
			call := journal.Call{Tool: asked.Name, Args: asked.Args, Outcome: journal.Done, Result: result.Text}
			if result.Failed {
				call.Outcome = journal.Failed
			}
			steps = append(steps, journal.Step{Path: reply.Child(j + 1), Call: &call})
		}
	}
	return steps
}
