package daemontest

import (
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestARemarkThatTheModelRefusesDoesNotWedgeTheThread(t *testing.T) {
	onOne(t, func(w *world) {
		w.model.Script(func(r fakemodel.Request) fakemodel.Reply {
			if r.Has("forbidden") {
				return fakemodel.Reply{Status: 400, Text: "The request was rejected."}
			}
			return fakemodel.Reply{Text: "echo: " + r.Input()}
		})
		w.start(setup{})
		w.ask(fake.Thread(1), "apple")
		w.Say(fake.Message{Place: fake.Thread(1), User: 2, Text: "forbidden"})
		w.ask(fake.Thread(1), "berry")
		w.shown(fake.Thread(1), "Sorry", 0)
	})
}

func TestAStoredTurnOfSomeoneNoLongerAdmittedDoesNotRun(t *testing.T) {
	onOne(t, func(w *world) {
		s := setup{
			agent: "tools: [pay]",
			tools: `pay: {type: http, description: Pay., method: POST, url: BACKEND/pay, approval: {approvers: ["chat:USER2"]}}`,
		}
		w.model.Script(callThenReport(fakemodel.Call{Name: "pay", Args: "{}"}))
		w.start(s)
		w.tell(fake.Thread(1), "pay")
		card := w.card(fake.Thread(1))
		w.drain()
		w.stop()

		s.allow = "{users: [USER2]}"
		w.start(s)
		w.Press(card, card.Buttons[0], 2)
		w.see(fake.Thread(1), "no longer on my list")
		if hits := w.backend.hits(); len(hits) > 0 {
			w.Errorf("the tool ran: %v", hits)
		}
	})
}

func TestAStoredTurnIsJudgedByItsServerAsItsMessageWouldBe(t *testing.T) {
	on(t, func(w *world) {
		s := setup{agent: "tools: [pay]", tools: `pay: {type: http, description: Pay., method: POST, url: BACKEND/pay, approval: true}`}
		w.model.Script(callThenReport(fakemodel.Call{Name: "pay", Args: "{}"}))
		w.start(s)
		w.tell(fake.Thread(1), "pay")
		card := w.card(fake.Thread(1))
		w.drain()
		w.stop()

		s.allow = `{users: ["*"], servers: [12345]}`
		w.start(s)
		w.Press(card, card.Buttons[0], 1)
		w.see(fake.Thread(1), "this chat is no longer on my list")
		if len(w.backend.hits()) > 0 {
			w.Errorf("the tool ran: %v", w.backend.hits())
		}
	}, "slack", "discord")
}
