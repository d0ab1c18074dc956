package record

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spool-bot/spool/core/chat"
)

// Kind is the name of the records whose values have the type T. The name is a plural, such as
// "reminders", as commands print it beside a count. It and the JSON names of T are part of the stored format.
type Kind[T any] string

// Put returns the change that stores a value under the key, owners and times of r.
// It fails if a store would refuse the record, so that the commit which carries the change does not.
func (k Kind[T]) Put(r chat.Record, value T) (chat.RecordChange, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return chat.RecordChange{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	r.Kind, r.Value = string(k), data
	return chat.RecordChange{Record: r}, Check(r)
}

// Delete returns the change that removes the record with a key, if there is one.
func (k Kind[T]) Delete(key string) chat.RecordChange {
	return chat.RecordChange{Record: chat.Record{Kind: string(k), Key: key}, Delete: true}
}

// Decode returns the value of a record of this kind.
func (k Kind[T]) Decode(r chat.Record) (T, error) {
	var value T
	if err := json.Unmarshal(r.Value, &value); err != nil {
		return value, fmt.Errorf("damaged record %q in %s: %w", r.Key, k, err)
	}
	return value, nil
}

// Get returns the value under a key, and whether there is one.
func (k Kind[T]) Get(ctx context.Context, from Reader, key string) (value T, found bool, err error) {
	r, err := from.ReadRecord(ctx, string(k), key)
	if r == nil || err != nil {
		return value, false, err
	}
	value, err = k.Decode(*r)
	return value, err == nil, err
}

// List returns the values of an owner's records, in the order of their keys.
func (k Kind[T]) List(ctx context.Context, from Reader, owner Owner) ([]T, error) {
	var values []T
	for r, err := range from.ListRecords(ctx, string(k), owner) {
		if err != nil {
			return nil, err
		}
		value, err := k.Decode(r)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
