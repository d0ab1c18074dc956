package postgres

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
	"github.com/spool-bot/spool/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// options has a lease that no test outlasts, however busy the machine.
func options(url string) Options {
	return Options{URL: url, Lease: time.Hour, Log: slog.New(slog.DiscardHandler)}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsWith(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func open(t testing.TB, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), options(url))
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func node(t testing.TB, url string) *Store {
	t.Helper()
	s := open(t, url)
	check(t, s.Resume(t.Context()))
	return s
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Backend {
		url := pgtest.URL(t)
		return storetest.Backend{
			Open: func() (store.Store, error) { return Open(t.Context(), options(url)) },
			Crash: func(st store.Store) error {
				st.(*Store).halt()
				pgtest.Exec(t, url, `UPDATE nodes SET expires = now()`)
				return nil
			},
		}
	})
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	url := pgtest.URL(t)
	var nodes errgroup.Group
	for range 8 {
		nodes.Go(func() error {
			s, err := Open(t.Context(), options(url))
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	check(t, nodes.Wait())
}

func TestOpenRefuses(t *testing.T) {
	url := pgtest.URL(t)
	existing := options(url)
	existing.Existing = true
	_, err := Open(t.Context(), existing)
	failsWith(t, err, "there is no store in it")

	pgtest.Exec(t, url, `CREATE TABLE files (name text)`)
	_, err = Open(t.Context(), options(url))
	failsWith(t, err, `relation "files" already exists`)
	pgtest.Exec(t, url, `DROP TABLE files`)

	open(t, url)
	pgtest.Exec(t, url, `UPDATE spool_schema SET version = 99`)
	_, err = Open(t.Context(), options(url))
	failsWith(t, err, "its schema has version 99")
}

func TestAnInvalidURLIsNotQuoted(t *testing.T) {
	for key, value := range map[string]string{"sslmode": "perhaps", "pool_max_conns": "0", "connect_timeout": "soon"} {
		_, err := Open(t.Context(), options("postgres://127.0.0.1:1/spool?password=hunter2&"+key+"="+value))
		failsWith(t, err, key)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error has the password: %v", err)
		}
	}
}
