package bolt

import (
	"strconv"
	"time"

	"go.etcd.io/bbolt"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/store"
)

// upgrade brings a file of an earlier format, or an empty one, to the current format.
// It takes one transaction, so a crash leaves the file as it was.
func upgrade(btx *bbolt.Tx) error {
	from, err := formatOf(btx)
	if err != nil {
		return err
	}
	for _, name := range bucketsOf(format) {
		if _, err := btx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	t := &tx{btx: btx}
	if from == 1 {
		t.moveApprovals()
		t.moveReminders()
	}
	t.put(bucketMeta, metaFormat, []byte(strconv.Itoa(format)))
	return t.err
}

// moveApprovals lists the open approvals of format 1 as waits. Their turns stay as they are.
func (t *tx) moveApprovals() {
	for id, value := range t.scan(bucketApprovals, "", "") {
		_, turn := splitNumber(value)
		t.listWait(chat.TurnID(turn), store.Wait{ID: id, Kind: journal.WaitForApproval, Until: expiry(value)})
	}
	t.fail(t.btx.DeleteBucket([]byte(bucketApprovals)))
}

// moveReminders makes records of the reminders that format 1 kept in bucketState.
func (t *tx) moveReminders() {
	entries := map[string]string{}
	for _, prefix := range []string{store.Format1Reminder, store.Format1Cursor} {
		for key, stored := range t.scan(bucketState, prefix, "") {
			// A deleted entry stays in the bucket, as an expired one, until the next sweep.
			if value, holds := unexpired(stored, time.Now()); holds {
				entries[key] = value
			}
		}
	}
	records, obsolete := store.UpgradeReminders(entries)
	for _, r := range records {
		t.putRecord(r)
	}
	for _, key := range obsolete {
		t.delete(bucketState, key)
	}
}
