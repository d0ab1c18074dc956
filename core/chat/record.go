package chat

import (
	"encoding/json"
	"time"
)

// Record is a small value that the store keeps under a kind and a key.
type Record struct {
	Kind string `json:"kind"`
	Key  string `json:"key"`
	// Person, which is a [Sender.Key], and Thread are its owners. Either or both may be empty.
	// Erasing an owner removes the record, and exporting an owner includes it.
	Person string   `json:"person,omitempty"`
	Thread ThreadID `json:"thread,omitempty"`
	// Expires, if set, is the time from which the record counts as deleted.
	Expires time.Time `json:"expires,omitzero"`
	// Due, if set, is when the code that owns the kind wants to act on the record.
	// Such a record stays when its thread is removed for being idle.
	Due   time.Time       `json:"due,omitzero"`
	Value json.RawMessage `json:"value"`
}

// RecordChange stores a record, in place of any that has the same kind and key.
type RecordChange struct {
	Record Record
	// IfPresent stores the record only if there is one to replace, so that it cannot undo a deletion.
	IfPresent bool
	// Delete removes the record with that kind and key instead.
	Delete bool
}
