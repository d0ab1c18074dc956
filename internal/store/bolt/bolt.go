// Package bolt is the store in one bbolt file, for one process. There are no
// leases: claims live in memory, so opening the file frees them all.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// format is the version of the layout in schema.go.
const format = 1

// ErrLocked reports that another process has the store open.
var ErrLocked = errors.New("another spool process is using it")

// Store implements [store.Store].
type Store struct {
	db      *bbolt.DB
	writer  *writer
	resumed atomic.Bool

	turns *lanes
	// inheritedTurns and inheritedPosts describe what Resume found: the turn
	// at the head of each thread, and the last sequence number of the outbox.
	inheritedTurns sync.Map
	inheritedPosts atomic.Uint64

	mu     sync.Mutex
	fence  uint64
	claims map[chat.ThreadID]claim
	posts  map[string]*lanes // by channel
}

var _ store.Store = (*Store)(nil)

// Open opens the store at path, and creates it if there is none.
func Open(path string) (*Store, error) {
	db, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	return &Store{db: db, writer: startWriter(db), turns: newLanes(), claims: map[chat.ThreadID]claim{}, posts: map[string]*lanes{}}, nil
}

func openFile(path string) (*bbolt.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// The lock of a killed process can outlast it by a moment.
	options := &bbolt.Options{Timeout: 300 * time.Millisecond, FreelistType: bbolt.FreelistMapType}
	if runtime.GOOS != "windows" && strconv.IntSize == 64 {
		// Address space is free, and remapping stalls every reader. Windows would grow the file to match.
		options.InitialMmapSize = 1 << 30
	}
	db, err := bbolt.Open(path, 0o600, options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, err
	}
	if err := prepare(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// prepare checks the format of a store, or lays out a new one.
func prepare(db *bbolt.DB) error {
	var found string
	err := db.View(func(btx *bbolt.Tx) error {
		if meta := btx.Bucket([]byte(bucketMeta)); meta != nil {
			found = string(meta.Get([]byte(metaFormat)))
		} else if name, _ := btx.Cursor().First(); name != nil {
			return errors.New("the file is another program's database")
		}
		return nil
	})
	switch {
	case err != nil || found == strconv.Itoa(format):
		return err
	case found != "":
		return fmt.Errorf("it has format %s, and this version of Spool reads format %d: use a newer one", found, format)
	}
	err = db.Update(func(btx *bbolt.Tx) error {
		for _, name := range buckets {
			if _, err := btx.CreateBucket([]byte(name)); err != nil {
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

// Resume implements [store.Store].
func (s *Store) Resume(ctx context.Context) error {
	err := s.update(ctx, func(t *tx) {
		crashed := t.get(bucketMeta, metaRunning) != nil
		t.put(bucketMeta, metaRunning, []byte{1})
		for id := range t.scan(bucketActive, "", "") {
			thread := t.thread(chat.ThreadID(id))
			next := thread.Next()
			if next == nil {
				continue
			}
			if crashed {
				turn := t.turn(next.ID)
				turn.Crashes++
				t.putTurn(turn)
			}
			t.then(func() {
				s.inheritedTurns.Store(next.ID, true)
				s.turns.offer(thread.ID)
			})
		}
		s.inheritedPosts.Store(t.bucket(bucketOutbox).Sequence())
		for k, v := range t.scan(bucketOutbox, "", "") {
			if owedSince(v) != 0 {
				s.offerPost(t, t.post(k).To)
			}
		}
	})
	s.resumed.Store(err == nil)
	return err
}

// Health implements [store.Store]. After a failed commit it tries another.
func (s *Store) Health(ctx context.Context) error {
	if !s.writer.failing.Load() {
		return nil
	}
	return s.update(ctx, func(t *tx) { t.put(bucketMeta, metaFormat, []byte(strconv.Itoa(format))) })
}

// Close waits for the commits under way, and records that this was no crash.
func (s *Store) Close() error {
	var err error
	if s.resumed.Swap(false) {
		err = s.update(context.Background(), func(t *tx) { t.delete(bucketMeta, metaRunning) })
	}
	s.writer.stop()
	return errors.Join(err, s.db.Close())
}
