package code

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/fair"
)

func TestMain(m *testing.M) {
	Enter(os.Exit)
	goleak.VerifyTestMain(m)
}

// load returns a config whose tool t has the code from line 10 on, and further settings on one line.
func load(t *testing.T, code, settings string) *config.Config {
	t.Helper()
	text := "timezone: Asia/Tokyo\nmodels: {m: {provider: ollama, model: q}}\nagents: {a: {tools: [t]}}\ntools:\n  t:\n    type: code\n    description: d\n" +
		"    <<: {" + settings + "}\n    code: |\n      " + strings.ReplaceAll(code, "\n", "\n      ") + "\n"
	cfg, err := config.Parse("/etc/spool/spool.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// call returns the result, or the failure as "code: message".
func call(ctx context.Context, r *Runner, cfg *config.Config) string {
	scope := &tools.Scope{
		Turn: "turn1", Config: cfg, Address: chat.Address{Channel: "work", Chat: "C1"},
		Asker: chat.Asker{Sender: chat.Sender{ID: "U1", Name: "Ada"}, Roles: []string{"staff"}},
	}
	result, err := r.Tool(cfg.Tools["t"]).Run(ctx, tools.Call{Scope: scope, Args: map[string]any{"n": 20, "s": "\"); 🙂\x00\u2028"}})
	if f, ok := errors.AsType[tools.Failure](err); ok {
		return f.Code() + ": " + f.Error()
	} else if err != nil {
		return "unclassified: " + err.Error()
	}
	return result.Text
}

func quiet() *Runner { return NewRunner(slog.New(slog.DiscardHandler)) }

func TestResults(t *testing.T) {
	const slow, brief = "timeout: 5m", "timeout: 500ms"
	const small = slow + ", memory_mb: 8"
	const noMemory = "the code needs more than its 8 MB of memory"
	r := quiet()
	for _, c := range []struct{ name, code, settings, want string }{
		{"arguments", "return {n: args.n + 1, s: args.s}", slow, "{\"n\":21,\"s\":\"\\\"); 🙂\\u0000\u2028\"}"},
		{"asker", "return [`${user.name}/${user.id}`, user.roles, thread.id]", slow, `["Ada/U1",["staff"],"work:C1"]`},
		{"own names", "const user = 1, args = 2; return user + args", slow, "3"},
		{"module", "const k = 2\nexport default async (a, {user}) => [a.n * k, await user.id]", slow, `[40,"U1"]`},
		{"typescript", "enum E {A, B}\ninterface P {n: number}\nreturn (args as P).n + E.B", slow + ", language: typescript", "21"},
		{"beyond JSON", "return [2n ** 70n, new Set([1]), new Map([['a', null]])]", slow, `["1180591620717411303424",[1],{"a":null}]`},
		{"zones", "const d = new Date(0); return [d.getHours(), new Intl.DateTimeFormat('en-US', {hour: 'numeric', hourCycle: 'h23'}).format(d)]", slow, `[0,"09"]`},
		{"no I/O", "return ['std', 'os', 'fetch', 'process', 'require', 'print', 'scriptArgs'].filter(name => name in globalThis)", slow, "[]"},
		{"no modules", "return await eval('import(\"os\")')", slow, "could not load module"},

		{"throw", "// why\nfunction f() {\n\n  throw new RangeError('too far')\n}\nreturn f()", slow, "code_error: spool.yaml:13: RangeError: too far"},
		{"throw in typescript", "type A = {\n  b?: {c: 1}\n}\nreturn (args as A).b!.c", slow + ", language: typescript", "code_error: spool.yaml:13: TypeError"},
		{"throw while loading", "\nnope()\nexport default () => 1", slow, "code_error: spool.yaml:11: ReferenceError"},
		{"throw in Intl", "let a = 1\nreturn a.toLocaleString('en-US', {style: 'nope'})", slow, "code_error: spool.yaml:11: RangeError"},
		{"throw a value", "throw {why: 1}", slow, `code_error: {"why":1}`},
		{"no return", "args.n + 1", slow, "code_error: the code returned nothing"},
		{"no function", "export default 1", slow, "the default export is not a function"},
		{"cycle", "const a = []; a.push(a); return a", slow, "circular"},
		{"never settles", "await new Promise(() => {})", slow, "code_error: the code awaits a promise that nothing will settle"},
		{"large result", "return 'x'.repeat(1 << 20)", slow, "too_large: "},

		{"loop", "for (;;) try { for (;;); } catch {}", brief, "timeout: no result within 500ms"},
		{"promise loop", "for (;;) await 0", brief, "timeout: "},
		{"backtracking", "return /^(a+)+$/.test('a'.repeat(60) + '!')", brief, "timeout: "},
		{"built-in loop", "return Array.prototype.indexOf.call({length: 2 ** 53 - 1}, 1)", brief, "timeout: "},
		{"small objects", "let list = null; for (;;) list = {list}", small, noMemory},
		{"objects that stay", "globalThis.list = null; for (;;) list = {list}", small, noMemory},
		{"buffers", "const all = []; for (;;) all.push(new Uint8Array(1e6))", small, noMemory},
		{"recursion", "const f = () => f() + 1\nreturn f()", slow, "code_error: spool.yaml:10: InternalError: stack overflow"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := call(t.Context(), r, load(t, c.code, c.settings))
			if isResult := !strings.Contains(got, ": "); isResult && got != c.want || !strings.Contains(got, c.want) {
				t.Errorf("got %.300s, want %s", got, c.want)
			}
		})
	}
}

func TestConsoleIsLoggedWithinItsLimit(t *testing.T) {
	var log strings.Builder
	r := NewRunner(slog.New(slog.NewTextHandler(&log, nil)))
	got := call(t.Context(), r, load(t, "console.log('n is', {n: 1}); for (let i = 0; i < 99; i++) console.warn('x'.repeat(999)); return 1", "timeout: 5m"))
	if got != "1" || !strings.Contains(log.String(), `n is {\"n\":1}\nxxx`) || log.Len() > maxConsole+200 {
		t.Errorf("got %s, and a log of %d bytes: %.200s", got, log.Len(), log.String())
	}
}

func TestCheckParsesWithoutRunning(t *testing.T) {
	if err := quiet().Check(t.Context(), load(t, "for (;;);\nexport default () => 1", "timeout: 5m").Tools["t"]); err != nil {
		t.Error(err)
	}
	err := quiet().Check(t.Context(), load(t, "const a = 1\nreturn /(a/.test(a)", "timeout: 5m").Tools["t"])
	if !strings.Contains(fmt.Sprint(err), "spool.yaml:11: SyntaxError") {
		t.Errorf("got %v", err)
	}
}

func TestCallsWaitForASlotAndGiveItBack(t *testing.T) {
	r := quiet()
	r.slots = fair.NewSemaphore(1, 1)
	release, err := r.slots.Acquire(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	cfg := load(t, "return 1", "timeout: 5m")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("stopped"))
	if got := call(ctx, r, cfg); got != "unclassified: stopped" {
		t.Errorf("without a slot: got %s", got)
	}
	release()
	for range 2 {
		if got := call(t.Context(), r, cfg); got != "1" {
			t.Errorf("with one slot: got %s", got)
		}
	}
}

func TestOnePersonLeavesASlotToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := quiet()
		for range 16 {
			go func() { _, _ = r.slots.Acquire(fair.WithPerson(t.Context(), "busy"), 1) }()
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(fair.WithPerson(t.Context(), "newcomer"), time.Minute)
		defer cancel()
		if _, err := r.slots.Acquire(ctx, 1); err != nil {
			t.Errorf("a newcomer got no slot: %v", err)
		}
	})
}

func BenchmarkCall(b *testing.B) {
	const text = "models: {m: {provider: ollama, model: q}}\nagents: {a: {}}\ntools: {t: {type: code, description: d, code: return 1}}"
	cfg, err := config.Parse("spool.yaml", []byte(text), nil)
	if err != nil {
		b.Fatal(err)
	}
	r := quiet()
	for b.Loop() {
		if got := call(b.Context(), r, cfg); got != "1" {
			b.Fatal(got)
		}
	}
}
