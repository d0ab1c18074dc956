package model

import "time"

// Witness is a [Meter] that is also told of each request to a provider, whether or not that had a cost.
type Witness interface {
	// Attempted must not block.
	Attempted(Attempt)
}

// Attempt is one request to a provider.
type Attempt struct {
	// Model is the model's name in the config.
	Model string
	Took  time.Duration
	Usage Usage
	// Err is nil, the context's error, or the provider's.
	Err error
}

// attempted tells the meter, if it is a witness, of a request that has just ended.
func (e *Endpoint) attempted(meter Meter, began time.Time, used Usage, err error) {
	if witness, ok := meter.(Witness); ok {
		if halt, ok := err.(halted); ok { //nolint:errorlint // it is never wrapped
			err = halt.error
		}
		witness.Attempted(Attempt{Model: e.cfg.Name, Took: time.Since(began), Usage: used, Err: err})
	}
}
