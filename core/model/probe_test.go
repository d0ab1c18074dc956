package model_test

import (
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

func TestProbeStillRetriesAFailureThatIsNoOutage(t *testing.T) {
	req := ask("hi")
	req.Once = true
	atOnce := func(m *config.Model) { m.Retry.Wait = 0 }
	mustCall(t, req, endpoint("main", failing(1, model.Error{Failure: model.Empty}), atOnce))

	down := failing(1, model.Error{Failure: model.Unavailable, Status: 503})
	mustFail(t, model.Unavailable, req, endpoint("main", down, atOnce))
}
