package store

// Desk is what an operator looks up and sets right.
type Desk interface{}
