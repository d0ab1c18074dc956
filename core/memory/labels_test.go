package memory_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/coretest"
	"github.com/spool-bot/spool/internal/label"
)

func TestUntrustedTextCountsWhileItIsRecalled(t *testing.T) {
	for _, c := range []struct {
		window     int
		summarizer model.Caller
		want       string
	}{{2, nil, "review"}, {1, nil, ""}, {1, coretest.Script(coretest.Say("the gist")), "review"}} {
		store := &thread{}
		store.remember(model.Message{Role: model.RoleUser, Text: "a review", Needs: label.Untrusted("review")})
		store.remember(model.Message{Role: model.RoleUser, Text: "thanks"})
		m := memory.Memory{Store: store, Window: c.window, Summarizer: c.summarizer, Room: room, Log: slog.Default()}
		for range 2 { // The second time, any summary comes from the store.
			recalled, err := m.Recall(t.Context(), "thread", "turn", chat.Asker{}, nil)
			if err != nil || label.FirstSource(recalled.Needs) != c.want {
				t.Errorf("%+v: got the labels %v and the error %v", c, recalled.Needs, err)
			}
		}
	}
}

func TestArgumentsAfterARestrictedResultAreWithheld(t *testing.T) {
	staff, raise := label.Roles([]string{"staff"}), coretest.Call(`raise {"from":"SECRET"}`).Message
	store := &thread{}
	store.remember(model.Message{Role: model.RoleTool, Text: "SECRET", Needs: staff}, raise)
	raise.Needs = staff // In a later turn, it copies from the history.
	store.remember(raise)
	summarizer := coretest.Script(coretest.Say("the gist"))
	recall := func(window int, roles ...string) string {
		m := memory.Memory{Store: store, Window: window, Summarizer: summarizer, Room: room, Log: slog.Default()}
		recalled, err := m.Recall(t.Context(), "thread", "turn", chat.Asker{Roles: roles}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(recalled)
	}
	if shown := recall(2); strings.Contains(shown, "SECRET") {
		t.Errorf("someone without the role is shown %s", shown)
	}
	if shown := recall(2, "staff"); strings.Count(shown, "SECRET") != 3 {
		t.Errorf("someone with the role is shown %s", shown)
	}
	recall(0, "staff")
	if asked := fmt.Sprint(summarizer.Requests()); strings.Contains(asked, "SECRET") || !strings.Contains(asked, "called raise") {
		t.Errorf("the summariser is shown %s", asked)
	}
}
