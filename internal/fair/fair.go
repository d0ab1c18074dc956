// Package fair shares what is scarce among people, so that one person's many requests do not hold up another's first.
package fair

import (
	"context"
	"slices"
	"sync"
)

type personKey struct{}

// WithPerson returns a context whose work is done for the person with the given key.
func WithPerson(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, personKey{}, key)
}

// Person returns the key that [WithPerson] set. It is empty for work that is done for nobody in particular.
func Person(ctx context.Context) string {
	key, _ := ctx.Value(personKey{}).(string)
	return key
}

// Share returns how much of a capacity one person may have, where it is held for long.
// That is all but a quarter, rounded so that something is left for others unless the capacity is 1.
func Share[N int | int64](capacity N) N {
	return max(capacity-max(capacity/4, 1), 1)
}

// Semaphore is a weighted semaphore that serves first the person who holds the least of it.
// People who hold the same take turns, and each person's requests are served in order.
type Semaphore struct {
	capacity, share int64

	mu       sync.Mutex
	held     int64
	accounts map[string]*account // of the people who hold or wait
	line     []*account          // of those who wait, with the one served last at the end
}

// account is what one person holds and waits for.
type account struct {
	person   string
	held     int64
	requests []*request
}

type request struct {
	weight  int64
	granted chan struct{}
}

// NewSemaphore returns a semaphore of which one person may hold at most share, which is usually capacity or [Share] of it.
// The share does not bind a person who holds nothing yet, or work that is done for nobody.
func NewSemaphore(capacity, share int64) *Semaphore {
	return &Semaphore{capacity: capacity, share: share, accounts: map[string]*account{}}
}

// Acquire waits until the context's person is given weight, or the context ends.
// A weight above the capacity takes all of it. Calling release again does nothing.
func (s *Semaphore) Acquire(ctx context.Context, weight int64) (release func(), err error) {
	keep, err := s.Hold(ctx, weight)
	if err != nil {
		return nil, err
	}
	return func() { keep(0) }, nil
}

// Hold is Acquire for a weight that is given back in parts. A call of keep gives back all but so much.
func (s *Semaphore) Hold(ctx context.Context, weight int64) (keep func(int64), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if weight <= 0 {
		return func(int64) {}, nil
	}
	r := &request{weight: min(weight, s.capacity), granted: make(chan struct{})}
	a := s.enqueue(Person(ctx), r)
	keep = func(kept int64) { s.reduce(a, r, kept) }
	select {
	case <-r.granted:
		return keep, nil
	case <-ctx.Done():
		keep(0)
		return nil, ctx.Err()
	}
}

func (s *Semaphore) enqueue(person string, r *request) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accounts[person]
	if a == nil {
		a = &account{person: person}
		s.accounts[person] = a
	}
	if len(a.requests) == 0 {
		s.line = append(s.line, a)
	}
	a.requests = append(a.requests, r)
	s.grant()
	return a
}

// reduce gives back all but kept of what a request was granted, or withdraws it if it still waits.
func (s *Semaphore) reduce(a *account, r *request, kept int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept >= r.weight {
		return
	}
	select {
	case <-r.granted:
		s.held -= r.weight - kept
		a.held -= r.weight - kept
		r.weight = kept
	default:
		a.requests = without(a.requests, r)
		if len(a.requests) == 0 {
			s.line = without(s.line, a)
		}
	}
	if a.held == 0 && len(a.requests) == 0 {
		delete(s.accounts, a.person)
	}
	s.grant()
}

// grant serves requests until the next does not fit. Smaller ones do not pass that one, or it might never be served.
func (s *Semaphore) grant() {
	for {
		a := s.next()
		if a == nil || s.held+a.requests[0].weight > s.capacity {
			return
		}
		r := a.requests[0]
		a.requests = a.requests[1:]
		s.held += r.weight
		a.held += r.weight
		close(r.granted)
		s.line = without(s.line, a)
		if len(a.requests) > 0 {
			s.line = append(s.line, a)
		}
	}
}

// next returns the account to serve next, or nil if everyone who waits has had their share.
func (s *Semaphore) next() *account {
	var least *account
	for _, a := range s.line {
		if a.held == 0 {
			return a
		}
		withinShare := a.person == "" || a.held+a.requests[0].weight <= s.share
		if withinShare && (least == nil || a.held < least.held) {
			least = a
		}
	}
	return least
}

// without removes an element that the list is known to hold.
func without[T comparable](list []T, element T) []T {
	i := slices.Index(list, element)
	return slices.Delete(list, i, i+1)
}
