package bolt

import (
	"context"
	"iter"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/store"
)

// recordID returns a record's key in bucketRecords.
func recordID(kind, key string) string { return under(kind) + key }

// dueKey returns the start of the keys in bucketDueRecords of the records that are due at a time.
func dueKey(kind string, due time.Time) string {
	return under(kind) + string(numbered(uint64(max(due.UnixMicro(), 0)), nil))
}

// indexKeys returns a record's key in each index that lists it.
func indexKeys(r chat.Record) map[bucket]string {
	keys := map[bucket]string{}
	if r.Person != "" {
		keys[bucketPersonRecords] = under(r.Person) + recordID(r.Kind, r.Key)
	}
	if r.Thread != "" {
		keys[bucketThreadRecords] = under(r.Thread) + recordID(r.Kind, r.Key)
	}
	if !r.Due.IsZero() {
		keys[bucketDueRecords] = dueKey(r.Kind, r.Due) + r.Key
	}
	return keys
}

// storedRecord returns a record even if it has expired, or nil.
func (t *tx) storedRecord(id string) *chat.Record {
	_, data := splitNumber(t.get(bucketRecords, id))
	return decode[*chat.Record](t, data)
}

// liveRecord returns a record that has not expired, or nil.
func (t *tx) liveRecord(id string) *chat.Record {
	r := t.storedRecord(id)
	if r == nil || !r.Expires.IsZero() && !r.Expires.After(time.Now()) {
		return nil
	}
	return r
}

func (t *tx) putRecord(r chat.Record) {
	id := recordID(r.Kind, r.Key)
	t.deleteRecord(id)
	t.put(bucketRecords, id, expiring(r.Expires, string(t.encode(r))))
	for index, key := range indexKeys(r) {
		t.put(index, key, []byte(id))
	}
}

func (t *tx) deleteRecord(id string) {
	r := t.storedRecord(id)
	if r == nil {
		return
	}
	t.delete(bucketRecords, id)
	for index, key := range indexKeys(*r) {
		t.delete(index, key)
	}
}

func (r rulesTx) PutRecord(rec chat.Record, ifPresent bool) {
	r.fail(record.Check(rec))
	if !ifPresent || r.liveRecord(recordID(rec.Kind, rec.Key)) != nil {
		r.putRecord(rec)
	}
}

func (r rulesTx) DeleteRecord(kind, key string) { r.deleteRecord(recordID(kind, key)) }

// ChangeRecords implements [store.Records].
func (s *Store) ChangeRecords(ctx context.Context, changes ...chat.RecordChange) error {
	return s.apply(ctx, func(r store.Rules) { r.ChangeRecords(changes) })
}

// ReadRecord implements [store.Records].
func (s *Store) ReadRecord(_ context.Context, kind, key string) (*chat.Record, error) {
	return fetch(s, func(t *tx) *chat.Record { return t.liveRecord(recordID(kind, key)) })
}

// ownerRange returns the bucket, and the prefix in it, under which an owner's records are listed.
func ownerRange(owner record.Owner) (bucket, string) {
	switch {
	case owner.Thread != "":
		return bucketThreadRecords, under(owner.Thread)
	case owner.Person != "":
		return bucketPersonRecords, under(owner.Person)
	}
	return bucketRecords, ""
}

// ListRecords implements [store.Records].
func (s *Store) ListRecords(ctx context.Context, kind string, owner record.Owner) iter.Seq2[chat.Record, error] {
	b, prefix := ownerRange(owner)
	if kind != "" {
		prefix += under(kind)
	}
	return withoutNil(list(ctx, s, b, prefix, func(t *tx, id string, value []byte) *chat.Record {
		if b != bucketRecords {
			id = string(value)
		}
		if r := t.liveRecord(id); r != nil && owner.Owns(*r) {
			return r
		}
		return nil
	}))
}

// DueRecords implements [store.Records].
func (s *Store) DueRecords(ctx context.Context, kind string, by time.Time) iter.Seq2[chat.Record, error] {
	end := dueKey(kind, by.Add(time.Microsecond))
	return withoutNil(listBefore(ctx, s, bucketDueRecords, under(kind), end, func(t *tx, _ string, id []byte) *chat.Record {
		return t.liveRecord(string(id))
	}))
}

// NextDue implements [store.Records].
func (s *Store) NextDue(_ context.Context, kind string) (time.Time, error) {
	return fetch(s, func(t *tx) time.Time {
		for _, id := range t.scan(bucketDueRecords, under(kind), "") {
			if r := t.liveRecord(string(id)); r != nil {
				return r.Due
			}
		}
		return time.Time{}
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
	for _, r := range t.ownedRecords(owner) {
		t.deleteRecord(recordID(r.Kind, r.Key))
		removed[r.Kind]++
	}
	return removed
}

// ownedRecords returns the records of a person or a thread, with those that have expired.
func (t *tx) ownedRecords(owner record.Owner) (owned []chat.Record) {
	index, prefix := ownerRange(owner)
	for _, id := range t.scan(index, prefix, "") {
		if r := t.storedRecord(string(id)); r != nil && owner.Owns(*r) {
			owned = append(owned, *r)
		}
	}
	return owned
}
