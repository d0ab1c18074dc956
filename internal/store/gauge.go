package store

import (
	"context"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

// Gauge measures the queues.
type Gauge interface {
	// Backlog returns the unfinished work of all nodes. Its cost does not depend on what is finished.
	Backlog(ctx context.Context) (Backlog, error)
}

// Backlog is the work that is unfinished at one moment.
type Backlog struct {
	// Each unfinished turn is Running under a claim, Waiting for an answer or a time, or else Queued.
	Running, Waiting, Queued int
	// OldestTurn is when the oldest queued turn was asked, or zero. One that has
	// run before is left out, as its age would include its wait for a person.
	OldestTurn time.Time
	// Posts counts those that are owed.
	Posts int
	// OldestPost is the [chat.Delivery.Queued] of the one that has been owed longest, or zero.
	OldestPost time.Time
	// Approvals counts those that are open.
	Approvals int
}

// TurnCounter works out the turns of a [Backlog], thread by thread.
type TurnCounter struct {
	Backlog
	// Oldest is the turn whose time the store is to put into OldestTurn, or "".
	Oldest chat.TurnID
}

// Count adds the unfinished turns of a thread.
func (c *TurnCounter) Count(thread chat.Thread, claimed map[chat.TurnID]bool) {
	for _, p := range thread.Turns {
		switch {
		case p.Waiting:
			c.Waiting++
		case claimed[p.ID]:
			c.Running++
		default:
			c.Queued++
			if !p.Begun && (c.Oldest == "" || p.ID < c.Oldest) {
				c.Oldest = p.ID
			}
		}
	}
}
