package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// renewals is how often a lease is renewed within its length.
	renewals = 4
	// maxPatrol is the longest that a lost notification goes unnoticed.
	maxPatrol = 2 * time.Second
	// reconnectAfter is the pause before the database is tried again.
	reconnectAfter = 250 * time.Millisecond
	// applicationPrefix and a node's id are the application_name of its connections.
	applicationPrefix = "spool "
)

var errLapsed = errors.New("this node's lease has run out")

// allClaims lists what all nodes hold.
const allClaims = `(SELECT node, fence, stopped FROM runnable WHERE fence <> 0
	UNION ALL SELECT node, fence, false FROM outbox WHERE fence <> 0
	UNION ALL SELECT node, fence, false FROM roles) claims`

// takeLease runs a statement that gives the node $1 a lease of $2, and reports whether it had a row.
func (s *Store) takeLease(ctx context.Context, sql string) (granted bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, max(s.lease, connectTimeout))
	defer cancel()
	asked := time.Now()
	err = s.run(ctx, ctx, s.own, func(t *tx) { granted = t.scan(sql, args{s.node, s.lease}, new(bool)) })
	if granted {
		lapsed := !s.claims.leased()
		s.claims.extend(asked.Add(s.lease))
		if lapsed {
			s.wakeups.notify(allEvents)
		}
	}
	return granted, err
}

func (s *Store) join(ctx context.Context) error {
	_, err := s.takeLease(ctx, `INSERT INTO nodes VALUES ($1, now() + $2, $2) ON CONFLICT (id) DO UPDATE SET expires = excluded.expires RETURNING true`)
	return err
}

// renew extends the lease. That works even after it has run out, unless another node has taken over.
func (s *Store) renew() error {
	renewed, err := s.takeLease(s.life, `UPDATE nodes SET expires = now() + $2 WHERE id = $1 RETURNING true`)
	if err != nil || renewed {
		return err
	}
	s.log.Warn("this node was silent for longer than its lease, and others have taken over its work")
	s.claims.lose(func(uint64, *claim) bool { return true })
	s.wakeups.notify(leaseEvent)
	return s.join(s.life)
}

// keepLease renews this node's lease and ends those of others that have run out. Both
// use the node's own connection, as the others may all be waiting for a frozen node's locks.
func (s *Store) keepLease() {
	failing := false
	// What kept this node from the database may have kept the others too. They get a lease's time to come back.
	var graceUntil time.Time
	for wait := s.lease / renewals; s.pause(wait); {
		if failing || !s.claims.leased() {
			graceUntil = time.Now().Add(s.lease)
		}
		err := s.renew()
		if err == nil && time.Now().After(graceUntil) {
			err = s.evict(s.life)
		}
		switch {
		case s.life.Err() != nil:
		case err != nil:
			if !failing {
				s.log.Error("cannot reach the database; trying again", "err", err)
				s.pool.Reset() // Its connections are likely to be dead too.
			}
			failing, wait = true, reconnectAfter
		case failing:
			s.log.Info("the database is back")
			failing, wait = false, s.lease/renewals
		}
	}
}

// patrol does what no notification can be relied on for.
func (s *Store) patrol() {
	for {
		select {
		case <-time.After(min(s.lease/renewals, maxPatrol)):
		case <-s.evicted:
		case <-s.life.Done():
			return
		}
		if err := errors.Join(s.inherit(s.life), s.reconcile(s.life)); err != nil && s.life.Err() == nil {
			s.log.Debug("cannot check the claims", "err", err)
		}
		s.wakeups.notify(allEvents)
	}
}

// reconcile compares this node's claims with the database's record of them.
func (s *Store) reconcile(ctx context.Context) error {
	missing := s.claims.settled()
	return s.read(ctx, func(t *tx) {
		var fence uint64
		var stopped bool
		var orphans []uint64
		t.each(`SELECT fence, stopped FROM `+allClaims+` WHERE node = $1`, args{s.node}, func() {
			delete(missing, fence)
			if !s.claims.has(fence) {
				orphans = append(orphans, fence)
			} else if stopped {
				s.claims.stop(fence)
			}
		}, &fence, &stopped)
		t.flush()
		if t.err == nil {
			s.claims.lose(func(fence uint64, held *claim) bool { return missing[fence] && held.settled })
			t.free(orphans, 0)
		}
	})
}

// takeOver ends the nodes whose lease has run out, and frees what they held.
func (s *Store) takeOver(ctx context.Context) error {
	if err := s.evict(ctx); err != nil {
		return err
	}
	return s.inherit(ctx)
}

// evict ends the nodes whose lease has run out. It waits for no lock.
func (s *Store) evict(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, max(s.lease, connectTimeout))
	defer cancel()
	return s.run(ctx, ctx, s.own, func(t *tx) {
		// After the server's clock has stepped back, a dead node's lease would last for the length of the step.
		t.exec(`UPDATE nodes SET expires = clock_timestamp() + lease
			WHERE id IN (SELECT id FROM nodes WHERE expires > clock_timestamp() + lease FOR UPDATE SKIP LOCKED)`)
		var gone []int64
		t.scan(`WITH gone AS (DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE expires < now() AND id <> $1 FOR UPDATE SKIP LOCKED) RETURNING id)
			SELECT ARRAY(TABLE gone)`, args{s.node}, &gone)
		for _, node := range gone {
			s.log.Warn("taking over from a node whose lease has run out", "node", node)
			// If it is frozen in a transaction, it holds locks.
			t.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE application_name = convert_from($1, 'UTF8') AND usename = session_user AND datname = current_database()`, fmt.Sprint(applicationPrefix, node))
			t.then(func() { signal(s.evicted) })
		}
	})
}

// inherit frees what is held by nodes that are no more.
func (s *Store) inherit(ctx context.Context) error {
	return s.read(ctx, func(t *tx) {
		var fences []uint64
		t.scan(`SELECT ARRAY(SELECT fence FROM `+allClaims+` WHERE node NOT IN (SELECT id FROM nodes))`, nil, &fences)
		t.free(fences, 1)
	})
}

// free ends claims that their node has not. Any of the posts may have been sent in part.
func (t *tx) free(fences []uint64, crashes int) {
	if len(fences) == 0 {
		return
	}
	t.exec(`UPDATE runnable SET node = 0, fence = 0, inherited = true, crashes = crashes + $2 WHERE fence = ANY ($1) AND fence <> 0`, fences, crashes)
	t.exec(`UPDATE outbox SET node = 0, fence = 0, doubtful = true WHERE fence = ANY ($1) AND fence <> 0`, fences)
	t.exec(`DELETE FROM roles WHERE fence = ANY ($1)`, fences)
	t.then(func() { t.s.wake(allEvents) })
}

// leave frees what this node holds, and tells the others.
func (s *Store) leave() error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.life), briefTimeout)
	defer cancel()
	err := s.read(ctx, func(t *tx) {
		var fences []uint64
		t.scan(`SELECT ARRAY(SELECT fence FROM `+allClaims+` WHERE node = $1)`, args{s.node}, &fences)
		t.free(fences, 0)
		t.exec(`DELETE FROM nodes WHERE id = $1`, s.node)
		s.wake(allEvents)
		s.notify(t)
	})
	if err != nil {
		return fmt.Errorf("hand work over to the other nodes, which will wait for the lease: %w", err)
	}
	return nil
}
