package store

// Gauge measures the queues.
type Gauge interface{}
