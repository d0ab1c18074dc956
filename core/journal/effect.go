package journal

// Mark stands beside a call that may change something, from when that is first asked for. It is committed no
// later than the call's intent or its approval. Later calls are compared with the marks, to tell a repeat.
type Mark struct {
	// Order counts the marks of the turn from 1, in the order in which they were made.
	Order int `json:"order"`
	// Identity is the same for equal calls. It is empty for a call that may be repeated.
	Identity string `json:"identity,omitempty"`
}
