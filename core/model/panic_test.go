package model_test

import (
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

func TestAProviderThatPanicsCostsOneCallAndKeepsNoSlot(t *testing.T) {
	provider := &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
		if p.Messages[0].Text == "poison" {
			panic("on purpose")
		}
		return saying("ok")
	}}
	main := endpoint("main", provider, func(c *config.Model) { c.MaxConcurrent = 1 })
	spare := endpoint("spare", &stub{})
	for _, c := range []struct{ text, want string }{{"poison", "spare"}, {"hi", "main"}} {
		got := mustCall(t, ask(c.text), main, spare).Model
		if got != c.want {
			t.Errorf("%s answered %q, want %s", got, c.text, c.want)
		}
	}
}
