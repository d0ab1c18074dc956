package bolt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

func openFile(path string) (*bbolt.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	laidOut, err := examine(path)
	if err != nil {
		return nil, err
	}
	options := bbolt.Options{FreelistType: bbolt.FreelistMapType}
	if runtime.GOOS != "windows" && strconv.IntSize == 64 {
		// Address space is free, and remapping stalls every reader. Windows would grow the file to match.
		options.InitialMmapSize = 1 << 30
	}
	db, err := lock(path, options)
	if err != nil || laidOut {
		return db, err
	}
	if err := layOut(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func lock(path string, options bbolt.Options) (*bbolt.DB, error) {
	// The lock of a killed process can outlast it by a moment.
	options.Timeout = 300 * time.Millisecond
	db, err := bbolt.Open(path, 0o600, &options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	return db, err
}

// examine reports whether the file is a store, and fails unless it is one or can become one.
// It only reads: opened for writing, bbolt may change a foreign file, and faults on one that was cut short.
func examine(path string) (laidOut bool, err error) {
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		return false, nil
	}
	db, err := lock(path, bbolt.Options{ReadOnly: true})
	if err != nil {
		return false, err
	}
	defer db.Close()
	info, err := os.Stat(path) // Under the lock, it no longer grows.
	if err != nil {
		return false, err
	}
	err = db.View(func(btx *bbolt.Tx) error {
		if info.Size() < btx.Size() {
			return fmt.Errorf("the file was cut short: it has %d of %d bytes", info.Size(), btx.Size())
		}
		var found string
		if meta := btx.Bucket([]byte(bucketMeta)); meta != nil {
			found = string(meta.Get([]byte(metaFormat)))
		}
		switch first, _ := btx.Cursor().First(); {
		case first == nil:
		case found == "":
			return errors.New("the file is another program's database")
		case found != strconv.Itoa(format):
			return fmt.Errorf("it has format %s, and this version of Spool reads format %d: use a newer one", found, format)
		default:
			laidOut = true
		}
		return nil
	})
	return laidOut, err
}

func layOut(db *bbolt.DB) error {
	err := db.Update(func(btx *bbolt.Tx) error {
		for _, name := range buckets {
			if _, err := btx.CreateBucketIfNotExists([]byte(name)); err != nil {
				return err
			}
		}
		return btx.Bucket([]byte(bucketMeta)).Put([]byte(metaFormat), []byte(strconv.Itoa(format)))
	})
	if err != nil || runtime.GOOS == "windows" {
		return err
	}
	// The new file survives a power cut only once its folder is synced.
	dir, err := os.Open(filepath.Dir(db.Path()))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
