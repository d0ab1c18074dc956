package store

import (
	"context"
	"errors"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/record"
)

// ErrNoOwner refuses to erase the records of an owner that is empty, and so selects them all.
var ErrNoOwner = errors.New("name a thread, or a person")

// Records keeps small values that have an owner and an expiry. An arrival or a turn's progress
// can change them in its own commit. A record that fails [record.Check] fails the whole commit.
type Records interface {
	record.Reader
	// ChangeRecords commits changes, in order, that belong to no arrival and no turn.
	ChangeRecords(ctx context.Context, changes ...chat.RecordChange) error
	// EraseRecords removes an owner's records, even if their thread is busy or gone, and counts them by kind.
	EraseRecords(ctx context.Context, owner record.Owner) (map[string]int, error)
}

// ChangeRecords applies changes to records, in order.
func (r Rules) ChangeRecords(changes []chat.RecordChange) {
	for _, change := range changes {
		if change.Delete {
			r.DeleteRecord(change.Record.Kind, change.Record.Key)
		} else {
			r.PutRecord(change.Record, change.IfPresent)
		}
	}
}
