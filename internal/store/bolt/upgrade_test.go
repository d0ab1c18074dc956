package bolt

import (
	"bytes"
	"os"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/spool-bot/spool/internal/store/storetest"
)

// format1File returns the path of a store of format 1, to which more can be added.
func format1File(t *testing.T, more func(*tx)) string {
	path := tempPath(t)
	db, err := bbolt.Open(path, 0o600, nil)
	check(t, err)
	check(t, db.Update(func(btx *bbolt.Tx) error {
		for _, name := range bucketsOf(1) {
			_, err := btx.CreateBucket([]byte(name))
			check(t, err)
		}
		old := &tx{btx: btx}
		old.put(bucketMeta, metaFormat, []byte("1"))
		for key, value := range storetest.Format1State() {
			old.put(bucketState, key, expiring(time.Time{}, value))
		}
		more(old)
		return old.err
	}))
	check(t, db.Close())
	return path
}

func TestOpenUpgradesFormat1Once(t *testing.T) {
	path := format1File(t, func(old *tx) {
		old.put(bucketState, "reminder:cancelled", expiring(time.Now().Add(-time.Hour), storetest.Format1State()["reminder:once"]))
	})
	for range 2 {
		s, err := Open(path)
		check(t, err)
		storetest.WantUpgraded(t, s)
		check(t, s.Close())
	}
	if version, err := examine(path); version != 2 {
		t.Errorf("it has format %d (%v)", version, err)
	}
}

func TestFormat1IsVerifiedAndProbedWithoutAChange(t *testing.T) {
	path := format1File(t, func(*tx) {})
	before, err := os.ReadFile(path)
	check(t, err)
	if census, err := Verify(t.Context(), path); census["state"] != len(storetest.Format1State()) {
		t.Errorf("it counts %v (%v)", census, err)
	}
	if exists, err := Probe(path); !exists {
		t.Errorf("the probe finds no store (%v)", err)
	}
	if after, err := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Errorf("the file has changed (%v)", err)
	}
}

func TestAnUpgradeThatFailsMidwayLeavesFormat1(t *testing.T) {
	// This key fits in the state, but not in the indexes of the records.
	tooLong := "reminder:" + string(bytes.Repeat([]byte("x"), bbolt.MaxKeySize-len("reminder:")))
	path := format1File(t, func(old *tx) {
		old.put(bucketState, tooLong, expiring(time.Time{}, storetest.Format1State()["reminder:once"]))
	})
	if _, err := Open(path); err == nil {
		t.Fatal("the upgrade did not fail")
	}
	version, err := examine(path)
	check(t, err)
	census, err := Verify(t.Context(), path)
	if version != 1 || census["state"] != len(storetest.Format1State())+1 {
		t.Errorf("it has format %d, and counts %v (%v)", version, census, err)
	}
}
