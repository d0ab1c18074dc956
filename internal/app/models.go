package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/modellist"
)

// model returns an entry under models. What it has picked and learned outlasts a reload that leaves its settings alone.
func (b *toolbox) model(name string) *modellist.Entry {
	settings, kind := b.cfg.Models[name], modellist.KindOf(b.cfg, name)
	return keep(b, []any{settings, kind}, func() (*modellist.Entry, service) {
		return modellist.New(modellist.Options{
			Settings: settings, Kind: kind, Connect: provider, Log: b.log, Alert: b.alert, Announce: b.announcer(settings),
		}), nil
	})
}

func (b *toolbox) announcer(settings *config.Model) func(string) {
	announce := b.announce
	if announce == nil {
		return nil
	}
	return func(name string) {
		announce("The model " + settings.Name + " is " + name + ", picked from its provider's list.")
	}
}

func (b *builder) endpoint(name string) *model.Endpoint { return b.model(name).Endpoint() }
