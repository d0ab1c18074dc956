package bolt

import (
	"slices"

	"go.etcd.io/bbolt"
)

// copier writes what one transaction reads into another database, in batches.
//
// It stands in for bbolt.Compact, which commits its last batch after it has ended its read transaction.
// The values of that batch still point into the source's pages, which a concurrent write may by then have reused.
type copier struct {
	to    *bbolt.DB
	batch *bbolt.Tx
	// size is the bytes of the keys and values in the batch.
	size int
}

// copyAll copies every bucket, and commits all of it before it returns.
func copyAll(to *bbolt.DB, from *bbolt.Tx) error {
	c := &copier{to: to}
	defer func() {
		if c.batch != nil {
			_ = c.batch.Rollback() // Only a copy that has failed leaves a batch open.
		}
	}()
	err := from.ForEach(func(name []byte, b *bbolt.Bucket) error { return c.copyBucket([][]byte{name}, b) })
	if err != nil {
		return err
	}
	return c.commit()
}

// copyBucket copies a bucket, with those in it. Path holds its name, after those of the buckets around it.
func (c *copier) copyBucket(path [][]byte, from *bbolt.Bucket) error {
	created, err := c.bucket(path)
	if err != nil {
		return err
	}
	if err := created.SetSequence(from.Sequence()); err != nil {
		return err
	}
	return from.ForEach(func(key, value []byte) error {
		if value == nil {
			return c.copyBucket(append(slices.Clip(path), key), from.Bucket(key))
		}
		to, err := c.bucket(path)
		if err != nil {
			return err
		}
		if err := to.Put(key, value); err != nil {
			return err
		}
		c.size += len(key) + len(value)
		if c.size < copyBatch {
			return nil
		}
		return c.commit()
	})
}

// bucket returns the bucket at a path in the open batch. It begins the batch, and creates the bucket, if need be.
func (c *copier) bucket(path [][]byte) (b *bbolt.Bucket, err error) {
	if c.batch == nil {
		c.batch, err = c.to.Begin(true)
		if err != nil {
			return nil, err
		}
	}
	create := c.batch.CreateBucketIfNotExists
	for _, name := range path {
		b, err = create(name)
		if err != nil {
			return nil, err
		}
		create = b.CreateBucketIfNotExists
	}
	b.FillPercent = 1 // Keys come in order, so no page needs room for later ones.
	return b, nil
}

func (c *copier) commit() error {
	if c.batch == nil {
		return nil
	}
	batch := c.batch
	c.batch, c.size = nil, 0
	return batch.Commit()
}
