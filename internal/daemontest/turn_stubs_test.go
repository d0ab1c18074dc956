package daemontest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestTurnTooLargeForTheWindowHidesNoOther(t *testing.T) {
	onOne(t, func(w *world) {
		w.backendSays(strings.Repeat("row ", 4000))
		w.model.Script(onWord("dig", inSteps(calling(slices.Repeat([]fakemodel.Call{lookupCall()}, 3)...), fakemodel.Reply{Text: "dug it up"})))
		w.start(setup{model: "context_window: 8192", agent: "tools: [lookup]", tools: lookupTool("")})
		w.tell(fake.DM(1), "I am Dana")
		w.see(fake.DM(1), "echo: I am Dana")
		w.tell(fake.DM(1), "dig")
		w.see(fake.DM(1), "dug it up")
		w.tell(fake.DM(1), "and then")
		w.wantTold(w.request("and then"), "I am Dana", "dug it up", string(w.storedTurns()[1].ID)+"-1.3")
	})
}

func TestOldResultBecomesAStubThatIsReadBack(t *testing.T) {
	onOne(t, func(w *world) {
		w.backendSays(strings.Repeat("row ", 1000) + "the-last-row")
		w.model.Script(onWord("dig", inSteps(calling(lookupCall()), fakemodel.Reply{Text: "dug it up"})))
		w.start(setup{agent: "tools: [lookup]", tools: lookupTool("")})
		w.tell(fake.DM(1), "dig")
		w.see(fake.DM(1), "dug it up")
		for n := range 6 {
			w.tell(fake.DM(1), fmt.Sprint("chat ", n))
			w.see(fake.DM(1), fmt.Sprint("echo: chat ", n))
		}
		w.wantTold(w.request("chat 0"), "the-last-row")
		key := string(w.storedTurns()[0].ID) + "-1.1"
		w.wantTold(w.request("chat 5"), "!the-last-row", "dug it up", key)

		w.model.Script(callThenReport(readPageCall(key, 1)))
		w.tell(fake.DM(1), "read it again")
		w.see(fake.DM(1), "the-last-row")
		w.tell(fake.DM(2), "read it too")
		w.see(fake.DM(2), "No result has that key")
	})
}
