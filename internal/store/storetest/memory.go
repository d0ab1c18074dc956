package storetest

import (
	"fmt"
	"strconv"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
)

func memoryTests() []test {
	return []test{
		{"turns are numbered, and a remark has the number of the next", func(r *fixture) {
			r.equal("an unknown thread", []any{r.span("a"), len(r.remembered("a"))}, []any{memory.Span{}, 0})
			a := r.question("a", "ann", "first")
			a.Heard = []chat.Remark{{Sender: person("bob"), Text: "before"}}
			r.accept(a)
			r.finish(r.claim("first"))
			r.overhear("a", "bob", "x", "y")
			r.converse("a", "ann", "second")
			r.overhear("a", "cyd", "after")
			r.converse("a:topic", "ann", "apart")
			r.equal("span", r.span("a"), memory.Span{End: 2})
			r.equal("memory", r.remembered("a"), []string{"0 bob: before", "0 first", "1 bob: x", "1 bob: y", "1 second", "2 cyd: after"})
			r.equal("a range", r.between("a", 1, 2), []string{"1 bob: x", "1 bob: y", "1 second"})
			exchanges, err := r.Exchanges(r.ctx, threadOf("a"), 0, 1)
			r.ok(err)
			r.equal("an exchange", exchanges[1], memory.Exchange{Turn: a.Request.ID, At: a.Request.At, Speaker: "work:ann", Messages: answered("first").Messages})
		}},
		{"only the latest remarks between two turns are kept", func(r *fixture) {
			r.overhear("a", "bob", "early")
			r.converse("a", "ann", "first")
			var texts []string
			for i := range memory.MaxRemarks + 10 {
				texts = append(texts, strconv.Itoa(i))
			}
			r.overhear("a", "bob", texts[:memory.MaxRemarks+5]...)
			r.overhear("a", "bob", texts[memory.MaxRemarks+5:]...)
			kept := each(texts[10:], func(text string) string { return "1 bob: " + text })
			r.equal("memory", r.remembered("a"), append([]string{"0 bob: early", "0 first"}, kept...))
		}},
		{"a reset leaves behind turns, remarks and turns under way", func(r *fixture) {
			r.converse("a", "ann", "old")
			r.overhear("a", "bob", "old remark")
			h := r.begin("a", "stopped")
			r.ask("a", "missed by the stop")
			r.reset(h.ID)
			r.finish(h)
			r.finish(r.claim("missed by the stop"))
			r.equal("memory", r.remembered("a"), nil)
			r.overhear("a", "bob", "new remark")
			r.converse("a", "ann", "new")
			first := r.span("a").First
			r.equal("memory", r.remembered("a"), []string{fmt.Sprint(first, " bob: new remark"), fmt.Sprint(first, " new")})
		}},
		{"a summary is replaced, unless a reset has passed it", func(r *fixture) {
			r.converse("a", "ann", "first")
			r.converse("a", "ann", "second")
			r.summarise("a", "one", 1)
			r.summarise("a", "two", 2)
			r.equal("span", r.span("a"), memory.Span{End: 2, Summary: memory.Summary{Text: "two", Upto: 2}})
			r.reset()
			r.converse("a", "ann", "third")
			r.summarise("a", "late", 2)
			r.equal("after the reset", r.span("a").Summary, memory.Summary{})
			r.summarise("a", "fresh", r.span("a").End)
			r.equal("a new one", r.span("a").Summary.Text, "fresh")
		}},
	}
}

func (r *fixture) span(room string) memory.Span {
	r.t.Helper()
	span, err := r.Span(r.ctx, threadOf(room))
	r.ok(err)
	return span
}

// between returns each exchange as its number and first text.
func (r *fixture) between(room string, from, to uint64) []string {
	r.t.Helper()
	exchanges, err := r.Exchanges(r.ctx, threadOf(room), from, to)
	r.ok(err)
	return each(exchanges, func(e memory.Exchange) string { return fmt.Sprintf("%d %s", e.Number, e.Messages[0].Text) })
}

func (r *fixture) remembered(room string) []string {
	r.t.Helper()
	span := r.span(room)
	return r.between(room, span.First, span.End+1)
}

func (r *fixture) summarise(room, text string, upto uint64) {
	r.t.Helper()
	r.ok(r.SaveSummary(r.ctx, threadOf(room), memory.Summary{Text: text, Upto: upto}))
}
