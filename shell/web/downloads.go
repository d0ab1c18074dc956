package web

import (
	"context"
	"hash/maphash"
	"net/netip"

	"golang.org/x/sync/semaphore"
)

// downloadsAtOnce is how many files of the largest size are in memory for visitors, who may read them as slowly as they like.
const downloadsAtOnce = 8

// downloads bounds that memory. Each network gets one file at a time, so that none can take it all.
type downloads struct {
	largest int64
	memory  *semaphore.Weighted
	lanes   [1024]*semaphore.Weighted
	seed    maphash.Seed
}

func newDownloads(largest int64) *downloads {
	d := &downloads{largest: largest, memory: semaphore.NewWeighted(downloadsAtOnce * largest), seed: maphash.MakeSeed()}
	for i := range d.lanes {
		d.lanes[i] = semaphore.NewWeighted(1)
	}
	return d
}

// enter waits until a file may be loaded, and kept until leave is called.
func (d *downloads) enter(ctx context.Context, from netip.Prefix, size int64) (leave func(), err error) {
	lane := d.lanes[maphash.Comparable(d.seed, from)%uint64(len(d.lanes))]
	if err := lane.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	size = min(size, d.largest) // The limit may have been lowered since.
	if err := d.memory.Acquire(ctx, size); err != nil {
		lane.Release(1)
		return nil, err
	}
	return func() {
		d.memory.Release(size)
		lane.Release(1)
	}, nil
}
