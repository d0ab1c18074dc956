package cli

import (
	"cmp"

	"github.com/spool-bot/spool/internal/app"
)

type migrateCmd struct {
	From string `help:"The bbolt file. Default: spool.db in data_dir." placeholder:"FILE"`
}

func (c migrateCmd) Run(e *env) error {
	cfg, _, err := e.load()
	if err != nil {
		return err
	}
	return scrubbed(cfg, app.Migrate(e.ctx, cfg, cmp.Or(c.From, app.StorePath(cfg)), e.out))
}
