package daemontest

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/console"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestConsoleNeedsItsTokenAKnownHostAndItsOwnOrigin(t *testing.T) {
	onConsole(t, func(d *desk) {
		s := setup{top: "public_url: https://bot.example.com/spool\nconsole: {hosts: [Ops.Internal]}"}
		d.open("allowed_origins: [https://www.example.com]", s)
		for _, route := range []string{"GET setup", "GET overview", "GET turns", "GET turns/x", "POST turns/x/retry", "GET threads", "GET approvals",
			"POST approvals/x", "GET undeliverable", "POST undeliverable", "GET v1/threads/x", "POST v1/agents/assistant/messages"} {
			method, path, _ := strings.Cut(route, " ")
			d.do(method, "api/"+path, "{}", http.StatusUnauthorized, "Authorization", "Bearer "+siteToken)
		}
		d.post("session", `{"token":""}`, http.StatusUnauthorized)
		d.post("session", `{"token":"`+siteToken+`"}`, http.StatusUnauthorized)
		d.post("session", `{"token":"`+strings.Repeat("a", 9000)+`"}`, http.StatusBadRequest)
		token := d.consoleToken()
		d.as(token).get("/v1/threads/x", http.StatusUnauthorized)
		d.as("").get("/v1/threads/x", http.StatusUnauthorized)
		d.as("").post("/chat/@console/sessions", "", http.StatusNotFound)

		signIn := `{"token":"` + token + `"}`
		cookie, err := http.ParseSetCookie(d.post("session", signIn, http.StatusOK).header.Get("Set-Cookie"))
		d.must(err)
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, token) {
			t.Errorf("the cookie is %v", cookie)
		}
		for host, want := range map[string]int{
			"localhost:1": 200, "[::1]:1": 200, "BOT.example.com": 200, "ops.internal:8443": 200,
			"other.example.com": 421, "localhost.example.com": 421, "192.0.2.1": 421,
		} {
			d.do(http.MethodGet, "", "", want, "Host", host)
		}
		for origin, want := range map[string]int{d.url: 200, "https://bot.example.com": 200, "https://www.example.com": 403, "http://127.0.0.1:1": 403, "null": 403} {
			d.do(http.MethodGet, "api/turns", "", want, "Origin", origin)
			d.do(http.MethodGet, "api/v1/threads/x", "", want, "Origin", origin)
			d.do(http.MethodPost, "session", signIn, want, "Origin", origin)
		}
		d.do(http.MethodGet, "api/turns", "", http.StatusForbidden, "Sec-Fetch-Site", "same-site")

		d.stop()
		d.reopen()
		if info, err := os.Stat(console.TokenPath(d.cfg)); err != nil || info.Mode().Perm() != 0o600 || d.consoleToken() != token {
			t.Errorf("after a restart the token's file is %v, %v", info, err)
		}
		d.post("session", signIn, http.StatusOK)
		d.do(http.MethodDelete, "session", "", http.StatusOK)
		d.do(http.MethodGet, "api/turns", "", http.StatusUnauthorized)
		d.post("session", signIn, http.StatusOK)
		d.chat("it is " + token)
		if strings.Contains(d.log.String()+d.storedJSON(), token) {
			t.Error("the log or the store holds the token")
		}

		d.reload(setup{top: "http: {listen: '127.0.0.1:0'}\nconsole: {token: " + otherToken + "}"})
		d.do(http.MethodGet, "api/turns", "", http.StatusUnauthorized)
		d.post("session", signIn, http.StatusUnauthorized)
		d.post("session", `{"token":"`+otherToken+`"}`, http.StatusOK)
		d.reload(setup{top: "http: {listen: '127.0.0.1:0'}\nconsole: {enabled: false}"})
		d.do(http.MethodGet, "", "", http.StatusNotFound)
		d.do(http.MethodGet, "api/turns", "", http.StatusNotFound)
	})
}

func TestConsoleTracesAndDecidesOnlyWhatTheRuleAllows(t *testing.T) {
	onConsole(t, func(d *desk) {
		s := setup{
			agent: "subagents: [billing]", agents: billingSubagent("roles: [finance], tools: [order]"),
			tools: lookupTool("") + "," + refundTool("approval: {approvers: [finance]}") +
				", order: {type: workflow, description: Order., steps: [{call: lookup}, {call: refund, args: {amount: 5}}]}",
			channels: "console: {type: web, agent: assistant, token: " + otherToken + "}", top: `roles: {finance: ["chat:USER2"]}`,
		}
		d.begin(s)
		d.model.Script(byAgent(inSteps(calling(billingCall("refund it"))), inSteps(calling(fakemodel.Call{Name: "order"}))))
		turn := d.chat("refund")
		timeline := func(want ...string) {
			t.Helper()
			var got []string
			for _, s := range d.get("turns/" + turn.ID).Spans {
				got = append(got, fmt.Sprint(strings.Repeat(">", s.Depth), s.Kind, " ", s.Name, " ", s.Status))
			}
			if !slices.Equal(got, want) {
				t.Errorf("the timeline is %q, want %q", got, want)
			}
		}
		timeline("model main done", "agent billing waiting", ">model main done", ">workflow order waiting", ">>tool lookup done", ">>tool refund waiting")

		// The test chat has the role that opens billing, and still cannot approve as that role, by any way.
		open := d.only("approvals")
		if open.MayApprove {
			t.Error("the operator is offered the approval")
		}
		d.post("api/approvals/"+open.ID, `{"approve":true}`, http.StatusForbidden)
		d.post("api/approvals/"+open.ID, `{"approve":false}`, http.StatusForbidden)
		d.post("api/v1/turns/"+turn.ID+"/approvals/"+open.ID, `{"approve":true}`, http.StatusForbidden)
		d.post("api/v1/agents/assistant/messages", webMessage("assistant", "/approve "+open.ID), http.StatusForbidden)
		d.as(otherToken).get("/v1/turns/"+turn.ID, http.StatusNotFound)

		s.top += "\nhttp: {listen: '127.0.0.1:0'}\nconsole: {approves_as: [finance]}"
		d.reload(s)
		d.post("api/approvals/"+open.ID, `{}`, http.StatusBadRequest)
		d.post("api/approvals/"+open.ID, `{"approve":true}`, http.StatusOK)
		d.post("api/approvals/"+open.ID, `{"approve":true}`, http.StatusConflict)
		d.logged("turn answered")
		timeline("model main done", "agent billing done", ">model main done", ">workflow order done", ">>tool lookup done", ">>tool refund done", ">model main done", "model main done")
		d.wantBodies("", `{"amount":5}`)

		s.top = strings.Replace(s.top, "approves_as: [finance]", "roles: []", 1)
		d.reload(s)
		d.post("api/v1/agents/billing/messages", webMessage("billing", "hello"), http.StatusForbidden)
	})
}

func TestConsoleCannotConfirmSomeoneElsesCall(t *testing.T) {
	onConsole(t, func(d *desk) {
		d.begin(setup{agent: "tools: [refund]", tools: refundTool("approval: true"), top: "console: {approves_as: [admin]}"})
		d.model.Script(inSteps(calling(refundCall(1))))
		d.tell(fake.DM(1), "refund")
		d.card(fake.DM(1))
		d.post("api/approvals/"+d.only("approvals").ID, `{"approve":true}`, http.StatusForbidden)
		d.wantBodies()
	})
}

func TestConsoleRetryRepeatsNoSideEffect(t *testing.T) {
	onConsole(t, func(d *desk) {
		d.begin(setup{agent: "tools: [refund]", tools: refundTool("")})
		script := inSteps(calling(refundCall(1)), calling(refundCall(2)))
		d.model.Script(failingAfter(2, script))
		d.backend.handle(func(http.ResponseWriter, *http.Request) {
			if len(d.backend.hits()) == 2 {
				panic(http.ErrAbortHandler)
			}
		})
		d.tell(fake.DM(1), "refund twice")
		d.see(fake.DM(1), "Already done")
		failed := d.only("turns?status=failed")

		d.model.Script(script)
		retry := func() bool {
			return d.post("api/turns/"+failed.ID+"/retry", fmt.Sprintf(`{"round":%d}`, failed.Round), http.StatusOK).Changed
		}
		if first, second := retry(), retry(); !first || second {
			t.Errorf("of two clicks, these retried: %v, %v", first, second)
		}
		d.see(fake.DM(1), "outcome_unknown")
		d.drain()
		d.shown(fake.DM(1), "result:", 1)
		d.wantBodies(`{"amount":1}`, `{"amount":2}`)
		d.only("turns?status=answered")
		if left := d.get("turns?status=failed"); len(left.Items) > 0 {
			t.Errorf("still failed: %s", left.raw)
		}
	})
}

func TestConsoleRetryCallsAgainOnlyWhatFailedTheTurn(t *testing.T) {
	onConsole(t, func(d *desk) {
		d.begin(setup{agent: "tools: [order, mark_session_failed]", tools: lookupTool("") + "," + refundTool("") +
			", order: {type: workflow, description: Order., on_error: fail, steps: [{call: refund, args: {amount: 5}}, {call: lookup}]}"})
		d.model.Script(inSteps(calling(fakemodel.Call{Name: "order"})))
		d.backend.handle(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/lookup" {
				w.WriteHeader(http.StatusNotFound)
			}
		})
		turn := d.chat("order")
		if again := d.get("turns/" + turn.ID).Again; !slices.Equal(again, []string{"order", "lookup"}) {
			t.Errorf("the trace says that a retry calls %q", again)
		}
		d.backendSays("found")
		d.post("api/turns/"+turn.ID+"/retry", `{"round":0}`, http.StatusOK)
		if got := d.get("v1/turns/" + turn.ID + "?wait=60"); got.Status != "answered" {
			t.Errorf("the retry gave %s", got.raw)
		}
		d.wantBodies(`{"amount":5}`, "", "")

		d.model.Script(inSteps(calling(fakemodel.Call{Name: "mark_session_failed", Args: `{"reason":"no stock"}`})))
		d.post("api/turns/"+d.chat("give up").ID+"/retry", `{"round":0}`, http.StatusConflict)
		d.post("api/turns/none/retry", `{"round":0}`, http.StatusNotFound)
	})
}

func TestConsoleSendsAnUndeliverableAnswerAgainAndShowsHealth(t *testing.T) {
	onConsole(t, func(d *desk) {
		d.begin(setup{})
		d.room.Inject(func(fake.Post) fake.Fault { return fake.Blocked })
		d.tell(fake.DM(1), "apple")
		d.logged("undeliverable")
		refused := d.only("undeliverable")
		d.room.Inject(nil)
		for range 2 {
			d.post("api/undeliverable", fmt.Sprintf(`{"thread":%q,"post":%q}`, refused.Thread, refused.Post), http.StatusOK)
		}
		d.ask(fake.DM(1), "berry")
		d.shown(fake.DM(1), "apple", 1)

		d.Revoke()
		d.logged("channel stopped")
		var well []string
		for _, check := range d.get("overview").Health {
			well = append(well, fmt.Sprint(check.Name, " ", check.Problem == ""))
		}
		if want := []string{"chat false", "site true", "bbolt true"}; !slices.Equal(well, want) {
			t.Errorf("these are well: %q, want %q", well, want)
		}
	})
}
