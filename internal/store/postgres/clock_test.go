package postgres

import (
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// stepClockBack leaves the tables as they look once the server's clock has stepped back by a day.
func stepClockBack(t *testing.T, url string) {
	pgtest.Exec(t, url, `UPDATE bookings SET until = until + interval '1 day'; UPDATE nodes SET expires = expires + interval '1 day'`)
}

func TestBookingsDoNotGrowWhenTheClockStepsBack(t *testing.T) {
	url, ctx := pgtest.URL(t), t.Context()
	s := open(t, url)
	for _, key := range []string{"booked", "blocked", "read"} {
		_, err := s.Book(ctx, key, time.Hour)
		check(t, err)
	}
	stepClockBack(t, url)

	reach, err := s.Book(ctx, "booked", time.Hour)
	check(t, err)
	if reach != time.Hour {
		t.Errorf("a booking of an hour reaches %v", reach)
	}
	check(t, s.Block(ctx, "blocked", time.Hour))
	reaches, err := s.Booked(ctx, "booked", "blocked", "read")
	check(t, err)
	for _, reach := range reaches[:2] {
		if reach <= 0 || reach > time.Hour {
			t.Errorf("what was reserved for an hour after the step reaches %v", reach)
		}
	}
	if reaches[2] != 0 {
		t.Errorf("a booking from before the step reaches %v", reaches[2])
	}
}

func TestALeaseDoesNotGrowWhenTheClockStepsBack(t *testing.T) {
	url := pgtest.URL(t)
	node(t, url)
	other := node(t, url)
	stepClockBack(t, url)
	check(t, other.takeOver(t.Context()))
	var whole int
	pgtest.Exec(t, url, `SELECT count(*) FROM nodes WHERE expires BETWEEN now() AND now() + interval '1 hour'`, &whole)
	if whole != 2 {
		t.Errorf("%d of 2 nodes have a lease of at most its length", whole)
	}
}
