package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/doctor"
)

type doctorCmd struct {
	Timeout time.Duration `help:"How long each thing may take. They are tried side by side." default:"1m"`
}

func (doctorCmd) Help() string {
	return `It says how to fix each failure, and exits with 1 if there is any. Warnings do not count. It is safe while the bot runs: it takes no message, posts nothing and calls no tool. Each model is sent what its agents send, and is cut off at its first word.

Examples:

  spool doctor
  spool doctor --config /etc/spool/spool.yaml --timeout 3m
  spool doctor && spool serve`
}

func (c doctorCmd) Validate() error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	return nil
}

func (c doctorCmd) Run(e *env) error {
	cfg, _, err := e.load()
	if err != nil {
		return err
	}
	tally, err := doctor.Run(e.ctx, app.Probes(e.kinds, cfg), c.Timeout, cfg.Scrub, e.out)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(e.out, "\npassed: %d, warnings: %d, failures: %d\n", tally.Passed, tally.Warnings, tally.Failures)
	if tally.Failures > 0 {
		return errors.New("not everything works: see the lines marked FAIL")
	}
	return err
}
