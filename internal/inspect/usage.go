package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

// line is what a report of usage has a row for.
type line struct {
	Period string `json:"period"`
	store.Account
}

func (s *session) usage(ctx context.Context) error {
	t := s.table("PERIOD", "KIND", "NAME", "INPUT", "CACHED", "OUTPUT", "COST")
	row := func(l line, u model.Usage) {
		count := func(n int64) string { return strconv.FormatInt(n, 10) }
		t.row(struct {
			line
			model.Usage
		}{l, u}, l.Period, l.Kind, l.Name, count(u.Input), count(u.Cached), count(u.Output), strconv.FormatFloat(u.Cost, 'f', 4, 64))
	}
	if s.By == "turn" {
		return t.close(s.eachTurn(ctx, s.Thread, func(turn store.Trace) {
			row(line{s.time(turn.At), store.Account{Kind: "turn", Name: string(turn.ID)}}, turn.Usage)
		}))
	}
	sums := map[line]model.Usage{}
	for e, err := range s.store.Ledger(ctx) {
		if err != nil {
			return t.close(err)
		}
		if e.Day < s.Since || s.By != "" && e.Kind != s.By || !s.concerns(e.Name) {
			continue
		}
		l := line{string(e.Day), e.Account}
		if s.Every == "month" {
			l.Period = l.Period[:len("2006-01")]
		}
		sums[l] = sums[l].Plus(e.Usage)
	}
	for _, l := range slices.SortedFunc(maps.Keys(sums), func(a, b line) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}) {
		row(l, sums[l])
	}
	return t.close(nil)
}
