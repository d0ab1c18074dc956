package postgres

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/store"
)

// nullIfZero returns the argument for a column in which null stands for the zero value.
func nullIfZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// recordRow returns the arguments for the columns of the table records, in their order.
func (t *tx) recordRow(r chat.Record) args {
	return args{r.Kind, r.Key, nullIfZero(r.Person), nullIfZero(r.Thread), nullIfZero(r.Expires.UTC()), nullIfZero(r.Due.UTC()), t.encode(r)}
}

// putRecord stores a record without checking it against the limits.
func (t *tx) putRecord(r chat.Record) {
	t.exec(`INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (kind, key) DO UPDATE SET person = $3, thread = $4, expires = $5, due = $6, record = $7`, t.recordRow(r)...)
}

func (t *tx) PutRecord(r chat.Record, ifPresent bool) {
	t.fail(record.Check(r))
	if !ifPresent {
		t.putRecord(r)
		return
	}
	t.exec(`UPDATE records SET person = $3, thread = $4, expires = $5, due = $6, record = $7
		WHERE kind = $1 AND key = $2 AND `+unexpired, t.recordRow(r)...)
}

func (t *tx) DeleteRecord(kind, key string) {
	t.exec(`DELETE FROM records WHERE kind = $1 AND key = $2`, kind, key)
}

// ChangeRecords implements [store.Records].
func (s *Store) ChangeRecords(ctx context.Context, changes ...chat.RecordChange) error {
	return s.asMember(ctx, func(t *tx) { t.rules().ChangeRecords(changes) })
}

// ReadRecord implements [store.Records].
func (s *Store) ReadRecord(ctx context.Context, kind, key string) (*chat.Record, error) {
	return fetch(ctx, s, func(t *tx) *chat.Record {
		var data []byte
		t.scan(`SELECT record FROM records WHERE kind = $1 AND key = $2 AND `+unexpired, args{kind, key}, &data)
		return decode[*chat.Record](t, data)
	})
}

// selectRecords returns the condition for an owner's records of a kind, and the given arguments followed by its own.
// What is empty is left out of the condition, so that the statement's one plan can use the index that fits.
func selectRecords(kind string, owner record.Owner, arguments ...any) (string, args) {
	conditions := []string{"true"}
	for _, column := range []struct{ name, value string }{{"kind", kind}, {"person", owner.Person}, {"thread", string(owner.Thread)}} {
		if column.value != "" {
			arguments = append(arguments, column.value)
			conditions = append(conditions, fmt.Sprintf("%s = $%d", column.name, len(arguments)))
		}
	}
	return strings.Join(conditions, " AND "), arguments
}

// ListRecords implements [store.Records].
func (s *Store) ListRecords(ctx context.Context, kind string, owner record.Owner) iter.Seq2[chat.Record, error] {
	return list(ctx, s, func(t *tx, last chat.Record) []chat.Record {
		condition, arguments := selectRecords(kind, owner, last.Kind, last.Key, pageSize)
		return records[chat.Record](t, `SELECT record FROM records WHERE (kind, key) > ($1, $2) AND `+condition+` AND `+unexpired+`
			ORDER BY kind, key LIMIT $3`, arguments...)
	})
}

// DueRecords implements [store.Records].
func (s *Store) DueRecords(ctx context.Context, kind string, by time.Time) iter.Seq2[chat.Record, error] {
	return list(ctx, s, func(t *tx, last chat.Record) []chat.Record {
		return records[chat.Record](t, `SELECT record FROM records WHERE kind = $1 AND due <= $2 AND (due, key) > ($3, $4) AND `+unexpired+`
			ORDER BY due, key LIMIT $5`, kind, by, last.Due, last.Key, pageSize)
	})
}

// NextDue implements [store.Records].
func (s *Store) NextDue(ctx context.Context, kind string) (time.Time, error) {
	return fetch(ctx, s, func(t *tx) time.Time {
		var data []byte
		t.scan(`SELECT record FROM records WHERE kind = $1 AND due IS NOT NULL AND `+unexpired+` ORDER BY due LIMIT 1`, args{kind}, &data)
		return decode[chat.Record](t, data).Due
	})
}

// EraseRecords implements [store.Records].
func (s *Store) EraseRecords(ctx context.Context, owner record.Owner) (removed map[string]int, err error) {
	err = s.update(ctx, func(t *tx) { removed = t.eraseRecords(owner) })
	return removed, err
}

func (t *tx) eraseRecords(owner record.Owner) map[string]int {
	if owner == (record.Owner{}) {
		t.fail(store.ErrNoOwner)
	}
	removed := map[string]int{}
	var kind []byte
	condition, arguments := selectRecords("", owner)
	t.each(`DELETE FROM records WHERE `+condition+` RETURNING kind`, arguments, func() { removed[string(kind)]++ }, &kind)
	t.flush()
	return removed
}
