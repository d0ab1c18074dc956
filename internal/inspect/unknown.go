package inspect

import (
	"context"
	"errors"
	"fmt"

	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/unknown"
)

// unsettled lists the calls whose outcome is still unknown. It reads the journals, as format 1 kept no records of them.
func (s *session) unsettled(ctx context.Context) error {
	t := s.table("TIME", "CALL", "THREAD", "ASKER", "TOOL", "ARGUMENTS")
	return t.close(s.eachTurn(ctx, s.Thread, func(trace store.Trace) {
		for _, a := range acts(trace) {
			if a.Call != "" && a.Settled == nil {
				t.row(a, s.time(a.At), a.Call, string(a.Thread), a.Asker, a.Tool, a.Args)
			}
		}
	}))
}

func (s *session) settle(ctx context.Context) error {
	err := unknown.Settle(ctx, s.store, s.Decision)
	if errors.Is(err, unknown.ErrNoSuchCall) {
		err = fmt.Errorf("%w; spool audit --unknown lists them", err)
	}
	if err != nil {
		return fmt.Errorf("settle %.100q: %w", s.Decision.Call, err)
	}
	verdict := store.Settlement{Done: s.Decision.Done}.Verdict()
	_, err = fmt.Fprintf(s.out, "Settled %s as %s. The daemon tells its thread, now or when it next runs.\n", s.Decision.Call, verdict)
	return err
}
