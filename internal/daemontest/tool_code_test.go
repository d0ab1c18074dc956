package daemontest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spool-bot/spool/core/tools/code"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// The test binary is the child of its own code tools.
func init() { code.Enter(os.Exit) }

func TestCodeToolAnswersBesideOnesThatRunAway(t *testing.T) {
	onOne(t, func(w *world) {
		const source = "export default (args: {net: number, rate: number}, {user}: any) =>\n  `${user.id} owes ${args.net * args.rate}`\n"
		w.must(os.WriteFile(filepath.Join(w.dir, "gross.ts"), []byte(source), 0o600))
		w.model.Script(callThenReport(fakemodel.Call{Name: "spin", Args: "{}"}, fakemodel.Call{Name: "hoard", Args: "{}"}, fakemodel.Call{Name: "gross", Args: `{"net":10}`}))
		w.start(setup{agent: "tools: [spin, hoard, gross]", tools: `
  spin: {type: code, description: d, timeout: 200ms, code: "for (;;);"},
  hoard: {type: code, description: d, timeout: 1m, memory_mb: 8, code: "const all = []; for (;;) all.push(new Uint8Array(1e6))"},
  gross: {type: code, description: d, timeout: 1m, file: gross.ts, params: {net: number, rate: {type: number, default: 1.5}}}`})
		w.tell(fake.DM(1), "go")
		for _, text := range []string{`"error":"timeout"`, `"error":"out_of_memory"`, `"` + w.UserID(1) + ` owes 15"`} {
			w.see(fake.DM(1), text)
		}
	})
}

func TestCodeToolWithABadPatternIsReportedAtStart(t *testing.T) {
	onOne(t, func(w *world) {
		w.must(os.WriteFile(filepath.Join(w.dir, "match.js"), []byte("const text = 'a'\nreturn /(a/.test(text)\n"), 0o600))
		w.start(setup{agent: "tools: [match]", tools: "match: {type: code, description: d, timeout: 1m, file: match.js}"})
		w.logged("match.js:2: SyntaxError")
	})
}
