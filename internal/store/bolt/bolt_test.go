package bolt

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
	"go.uber.org/goleak"

	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Backend {
		path := tempPath(t)
		return storetest.Backend{
			Open: func() (store.Store, error) { return Open(path) },
			Crash: func(st store.Store) error {
				st.(*Store).resumed.Store(false) // Close then writes nothing.
				return st.Close()
			},
		}
	})
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "spool.db") }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestOpenLeavesAloneWhatItCannotRead(t *testing.T) {
	database := func(bucket, key, value string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := bbolt.Open(path, 0o600, nil)
			check(t, err)
			check(t, db.Update(func(btx *bbolt.Tx) error {
				b, err := btx.CreateBucket([]byte(bucket))
				check(t, err)
				return b.Put([]byte(key), []byte(value))
			}))
			check(t, db.Close())
		}
	}
	text := func(lines int) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			check(t, os.WriteFile(path, bytes.Repeat([]byte("some notes\n"), lines), 0o600))
		}
	}
	for _, tt := range []struct {
		name string
		make func(t *testing.T, path string)
		want string
	}{
		{"a newer format", database("meta", "format", "3"), "it has format 3, and this version of Spool reads formats up to 2"},
		{"a foreign database", database("users", "ann", "x"), "another program's database"},
		{"a foreign database with a bucket named meta", database("meta", "term", "7"), "another program's database"},
		{"a short text", text(1), "invalid database"},
		{"a long text", text(10000), "invalid database"},
		{"a store that was cut short", func(t *testing.T, path string) {
			s := open(t, path)
			check(t, s.State().Put(t.Context(), "k", strings.Repeat("x", 1<<20), 0))
			check(t, s.Close())
			check(t, os.Truncate(path, 1<<18))
		}, "cut short"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			path := tempPath(t)
			tt.make(t, path)
			before, err := os.ReadFile(path)
			check(t, err)
			// The second try shows that the first has kept no lock.
			for range 2 {
				if _, err := Open(path); err == nil || !strings.Contains(err.Error(), tt.want) || !strings.Contains(err.Error(), path) {
					t.Fatalf("got %v, want an error with the path and %q", err, tt.want)
				}
			}
			if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
				t.Errorf("the file has changed (%v)", err)
			}
		})
	}
}

func TestOpenFinishesAStoreWhoseCreationWasKilled(t *testing.T) {
	empty, bare := tempPath(t), tempPath(t)
	check(t, os.WriteFile(empty, nil, 0o600))
	db, err := bbolt.Open(bare, 0o600, nil)
	check(t, err)
	check(t, db.Close())
	for _, path := range []string{empty, bare} {
		check(t, open(t, path).Resume(t.Context()))
	}
}

func TestSecondOpenIsRefused(t *testing.T) {
	path := tempPath(t)
	first := open(t, path)
	if _, err := Open(path); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v, want ErrLocked", err)
	}
	check(t, first.Close())
	open(t, path)
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	path := filepath.Join(t.TempDir(), "data", "spool.db")
	open(t, path)
	for _, name := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(name)
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}

func TestADamagedThreadHoldsUpNoOther(t *testing.T) {
	s, ctx := open(t, tempPath(t)), t.Context()
	damaged, sound := question("a"), question("b")
	check(t, s.Accept(ctx, damaged))
	check(t, s.Accept(ctx, sound))
	check(t, s.update(ctx, func(t *tx) { t.put(bucketTurns, string(damaged.Request.ID), []byte("{")) }))
	if _, err := s.Claim(ctx, func(error) {}); err == nil || !strings.Contains(err.Error(), "damaged store.Turn") {
		t.Fatalf("got %v, want an error that names the damage", err)
	}
	if c, err := s.Claim(ctx, func(error) {}); err != nil || c.ID != sound.Request.ID {
		t.Fatalf("got the turn %q, %v; want the sound one", c.ID, err)
	}
}
