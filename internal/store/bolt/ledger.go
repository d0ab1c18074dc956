package bolt

import (
	"context"
	"iter"
	"strings"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

func accountPrefix(a store.Account) string { return under(a.Kind) + under(a.Name) }

// Spent implements [store.Queue].
func (s *Store) Spent(_ context.Context, account store.Account, from store.Day) (model.Usage, error) {
	return fetch(s, func(t *tx) (sum model.Usage) {
		prefix := accountPrefix(account)
		for _, v := range t.scan(bucketLedger, prefix, prefix+string(from)) {
			sum = sum.Plus(decode[model.Usage](t, v))
		}
		return sum
	})
}

// Ledger implements [store.Archive].
func (s *Store) Ledger(ctx context.Context) iter.Seq2[store.Entry, error] {
	return list(ctx, s, bucketLedger, "", ledgerEntry)
}

func ledgerEntry(t *tx, key string, v []byte) store.Entry {
	kind, rest, _ := strings.Cut(key, separator)
	name, day, _ := strings.Cut(rest, separator)
	return store.Entry{Account: store.Account{Kind: kind, Name: name}, Day: store.Day(day), Usage: decode[model.Usage](t, v)}
}
