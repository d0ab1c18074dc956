package model

import (
	"context"
	"encoding/json"
)

// Provider speaks one protocol to one model. It must be safe for concurrent use.
type Provider interface {
	// Complete makes a single attempt. It fails with an [*Error], or with the
	// context's error, and then still reports what the attempt used.
	Complete(ctx context.Context, p Prompt) (Completion, error)
}

// Prompt is a [Request] that was fitted and repaired. A provider must not change it.
type Prompt struct {
	System string
	// Messages start with a user's and end with a user's or a tool's. None is
	// empty. Each call has an object for arguments and an id that is unique in
	// the prompt, and its message is followed by the results, in order.
	Messages []Message
	Tools    []Tool
	NoCalls  bool
	// Schema, if set, is to be sent as the format of the answer.
	Schema json.RawMessage
	// Preview, if set, is given the whole text each time it grows. The [Chain] removes its markup.
	Preview func(text string)
}

// Completion is the outcome of one attempt.
type Completion struct {
	// Message may be empty, and its calls may lack ids: the [Chain] sees to both.
	Message Message
	// Cut reports that the token limit ended the reply.
	Cut bool
	// Usage is what the provider reported, if anything. Its Cost counts where the config sets no price.
	Usage Usage
	// CacheWrites is how many of the input tokens were written to the provider's cache.
	CacheWrites int64
	// Accepted reports that the model began work, so that even a failure has a cost.
	Accepted bool
	// Generated is the bytes that the model wrote, thinking included.
	Generated int
}
