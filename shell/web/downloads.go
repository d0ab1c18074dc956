package web

import (
	"context"
	"net/netip"

	"github.com/spool-bot/spool/internal/fair"
)

// downloadsAtOnce is how many files of the largest size are in memory for visitors, who may read them as slowly as they like.
const downloadsAtOnce = 8

// downloads bounds that memory. Each network gets one file at a time, so that none can take it all.
type downloads struct {
	largest int64
	memory  *fair.Semaphore
}

func newDownloads(largest int64) *downloads {
	// With no share, a file goes only to a network that holds none.
	return &downloads{largest: largest, memory: fair.NewSemaphore(downloadsAtOnce*largest, 0)}
}

// enter waits until a file may be loaded, and kept until leave is called.
func (d *downloads) enter(ctx context.Context, from netip.Prefix, size int64) (leave func(), err error) {
	size = min(size, d.largest) // The limit may have been lowered since.
	return d.memory.Acquire(fair.WithPerson(ctx, from.String()), size)
}
