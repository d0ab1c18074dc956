// Package faketest gives the tests of wires and shells the real parts that they need beside a fake.
package faketest

import (
	"path/filepath"
	"testing"

	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
)

// NewState returns a wire's state in a real store that lasts as long as the test.
func NewState(t testing.TB) store.State {
	t.Helper()
	s, err := bolt.Open(filepath.Join(t.TempDir(), "spool.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s.State()
}
