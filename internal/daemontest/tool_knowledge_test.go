package daemontest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// shelve puts files beside the config.
func (w *world) shelve(files map[string]string) {
	w.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	w.must(os.CopyFS(w.dir, tree))
}

func embeddingModelAt(server *fakemodel.Embeddings) string {
	return fmt.Sprintf("embed: {provider: openai, base_url: %q, api_key: %q, model: embed}", server.URL(), fakemodel.Key)
}

func TestKnowledgeOfTwoFolders(t *testing.T) {
	onOne(t, func(w *world) {
		w.shelve(map[string]string{"docs/leave.md": "# Leave\nYou have thirty days.", "hr/pay.txt": "Salaries are private."})
		w.model.Script(callThenReport(
			fakemodel.Call{Name: "semantic_search", Args: `{"query":"how many days"}`},
			fakemodel.Call{Name: "read_file", Args: `{"path":"../hr/pay.txt"}`},
			fakemodel.Call{Name: "hr_read_file", Args: `{"path":"pay.txt"}`},
		))
		w.start(setup{
			top: `roles: {hr: ["chat:USER2"]}`, models: embeddingModelAt(fakemodel.NewEmbeddings(w)), agent: "tools: [docs, hr]",
			tools: "docs: {type: knowledge, folder: docs, description: The handbook., embedding_model: embed}, hr: {type: knowledge, folder: hr, prefix: hr, roles: [hr]}",
		})
		w.logged("embedded the knowledge folder")
		w.tell(fake.DM(1), "first")
		w.see(fake.DM(1), "leave.md, lines 1-2 (Leave)")
		if r := w.request("first"); !strings.Contains(r.Raw, "The handbook.") || slices.Contains(r.Tools, "hr_read_file") {
			t.Errorf("offered %q", r.Tools)
		}
		w.shown(fake.DM(1), "Salaries", 0)
		w.tell(fake.DM(2), "second")
		w.see(fake.DM(2), "Salaries are private.")
	})
}

func TestKnowledgeQueryCountsAgainstTheBudget(t *testing.T) {
	onOne(t, func(w *world) {
		w.shelve(map[string]string{"docs/a.md": "text"})
		embeddings := fakemodel.NewEmbeddings(w)
		w.model.Script(callThenReport(fakemodel.Call{Name: "semantic_search", Args: `{"query":"five words cost five coins"}`}))
		w.start(setup{
			top: "budgets: [{per: turn, cost: 5}]", model: "price: {input: 0}", agent: "tools: [docs]",
			models: strings.Replace(embeddingModelAt(embeddings), "{", "{price: {input: 1000000}, ", 1),
			tools:  "docs: {type: knowledge, folder: docs, embedding_model: embed}",
		})
		w.tell(fake.DM(1), "go")
		w.see(fake.DM(1), "5 in cost")
	})
}

func TestKnowledgeHidesTheDataDirectory(t *testing.T) {
	onOne(t, func(w *world) {
		w.shelve(map[string]string{"faq.md": "shared answer", "data/notes.md": "one thread's answer"})
		w.model.Script(callThenReport(
			fakemodel.Call{Name: "search_text", Args: `{"query":"answer"}`}, fakemodel.Call{Name: "read_file", Args: `{"path":"data/notes.md"}`}))
		w.start(setup{agent: "tools: [docs]", tools: "docs: {type: knowledge, folder: .}"})
		w.logged("read the knowledge folder")
		w.tell(fake.DM(1), "go")
		w.see(fake.DM(1), "shared answer")
		w.shown(fake.DM(1), "one thread", 0)
	})
}

func TestSkillsAreLoadedOnDemand(t *testing.T) {
	onOne(t, func(w *world) {
		w.shelve(map[string]string{
			"skills/refund/SKILL.md":         "---\nname: refund\ndescription: Use for refunds.\n---\nAsk for the receipt.",
			"skills/refund/assets/mail.html": "<p>Dear caf\xe9</p>\r\n",
			"skills/refund/logo.png":         "\x89PNG\x00\x00\x00\x01",
			"skills/refund/.env":             "HIDDEN=1",
			"skills/greet/SKILL.md":          "---\nname: greet\ndescription: Use for greetings.\n---\nSay hello.",
		})
		var calls []fakemodel.Call
		var wants []string
		for args, want := range map[string]string{
			`{"name":"refund"}`:                            "Ask for the receipt.\n\n[This skill's files, which load_skill reads when given one as file: assets/mail.html, logo.png]",
			`{"name":"refund","file":"assets/mail.html"}`:  "<p>Dear café</p>\n",
			`{"name":"refund","file":"logo.png"}`:          "it is not text",
			`{"name":"refund","file":".env"}`:              "not_found",
			`{"name":"refund","file":"../greet/SKILL.md"}`: "not_found",
			`{"name":"other"}`:                             "invalid_arguments",
		} {
			calls, wants = append(calls, fakemodel.Call{Name: "load_skill", Args: args}), append(wants, want)
		}
		w.model.Script(callThenReport(calls...))
		w.start(setup{agent: "skills: [skills]"})
		w.tell(fake.DM(1), "go")

		if first := w.request("go").Raw; !strings.Contains(first, `- greet: Use for greetings.\n- refund: Use for refunds.`) || strings.Contains(first, "receipt") {
			t.Errorf("the first request is %s", first)
		}
		for i, result := range w.request("receipt").Results() {
			if !strings.Contains(result, wants[i]) {
				t.Errorf("%s: got %q, want %q", calls[i].Args, result, wants[i])
			}
		}
	})
}
