package setup

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/spool-bot/spool/internal/modellist"
)

// maxOffered is how many of a provider's models are shown. Any other can be given by its name.
const maxOffered = 12

// fillName settles the provider's name for the model. It stays empty where Spool is to pick one.
func (w *wizard) fillName(ctx context.Context, provider providerChoice, m *modelDraft, again bool) error {
	name := setting{label: "Model (empty to have Spool pick a current one)", flag: "--model", given: w.Model, variable: "SPOOL_MODEL", optional: true}
	switch {
	case provider.Deployments:
		name.label, name.optional = "Model (the name of the deployment)", false
		return w.fill(ctx, &m.name, name, again)
	case provider.Name != other && provider.protocol.List == nil:
		name.label, name.optional = "Model (the provider's name for it)", false
		return w.fill(ctx, &m.name, name, again)
	}
	var offered []string
	if w.Verify && (again || cmp.Or(w.Model, w.variable(name.variable)) == "") {
		offered = w.offerModels(ctx)
	}
	if len(offered) > 0 {
		m.best = offered[0]
		name.label = "Model, by number or name (empty to have Spool pick, which is now the first)"
	}
	if err := w.fill(ctx, &m.name, name, again); err != nil {
		return err
	}
	if n, err := strconv.Atoi(m.name); err == nil && n >= 1 && n <= len(offered) {
		m.name = offered[n-1]
	}
	return nil
}

// offerModels shows the provider's chat models, best first, and returns those shown.
// It is silent about a wrong address or key, which the steps that follow explain.
func (w *wizard) offerModels(ctx context.Context) []string {
	cfg, err := w.load()
	if err != nil {
		return nil
	}
	main := cfg.Models["main"]
	list, err := modellist.Fetch(ctx, w.Kinds.Protocol(main.Protocol).List, main)
	names := list.Best(modellist.Chat, time.Now())
	if err != nil || len(names) == 0 {
		return nil
	}
	offered := names[:min(len(names), maxOffered)]
	w.say("\nThe provider has these chat models:")
	for i, name := range offered {
		w.say("  %d) %s", i+1, cfg.Scrub(name))
	}
	if more := len(names) - len(offered); more > 0 {
		w.say("  and %d more", more)
	}
	return offered
}
