// Package storewait lets a tool wait out a store that takes no writes, as its turn's own steps do.
package storewait

import "context"

// Waiter runs a write until it succeeds, or until there is no use in trying.
type Waiter func(ctx context.Context, write func() error) error

type waiterKey struct{}

// With returns the context of a turn whose tools wait in this way.
func With(ctx context.Context, waiter Waiter) context.Context {
	return context.WithValue(ctx, waiterKey{}, waiter)
}

// Write runs a write that is safe to repeat. Outside a turn, it is tried once.
// Its error may name the store's file, and so is not for a model.
func Write(ctx context.Context, write func() error) error {
	waiter, inTurn := ctx.Value(waiterKey{}).(Waiter)
	if !inTurn {
		return write()
	}
	return waiter(ctx, write)
}
