package bolt

import (
	"time"

	"go.etcd.io/bbolt"
)

// A commit sorts and writes the whole list of free pages, which after much was erased would slow every turn.
// Without the list, though, opening the file means reading all of it. So a long list is left out only while writes keep coming.
const (
	// A list is long beyond a sixteenth of the file's pages, within these bounds.
	leastListed, mostListed = 1024, 16384
	// listAfter is the pause in writes after which a long list is written.
	listAfter = time.Second
)

// skipLongList decides for the transaction whether it writes the list.
func skipLongList(btx *bbolt.Tx) {
	db := btx.DB()
	stats, pages := db.Stats(), btx.Size()/int64(db.Info().PageSize)
	db.NoFreelistSync = int64(stats.FreePageN+stats.PendingPageN) > min(max(pages/16, leastListed), mostListed)
}

// writeList writes the list, if the last commit did not.
func (w *writer) writeList() error {
	if !w.db.NoFreelistSync {
		return nil
	}
	w.db.NoFreelistSync = false
	return w.transact(func(*bbolt.Tx) error { return nil })
}
