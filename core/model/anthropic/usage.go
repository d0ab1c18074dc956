package anthropic

import (
	"cmp"

	"github.com/spool-bot/spool/core/model"
)

// tokens counts each kind of token apart: Input has none of those that a cache holds.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// usage is running totals, of which an event may carry only some.
type usage struct {
	tokens
	// Iterations lists each time that a model ran for this reply. It comes with the last totals, which are then complete.
	Iterations []struct {
		Type string `json:"type"`
		tokens
	} `json:"iterations"`
}

// count takes an event's usage.
func (r *reply) count(u usage) {
	t := u.tokens
	if len(u.Iterations) == 0 {
		t.Input = cmp.Or(t.Input, r.tokens.Input)
		t.CacheRead = cmp.Or(t.CacheRead, r.tokens.CacheRead)
		t.CacheWrite = cmp.Or(t.CacheWrite, r.tokens.CacheWrite)
		t.Output = cmp.Or(t.Output, r.tokens.Output)
	}
	for _, run := range u.Iterations {
		// The totals cover the reply itself. A compaction, or an advisor's reply, is paid for on top.
		if run.Type != "message" && run.Type != "fallback_message" {
			t = tokens{t.Input + run.Input, t.CacheRead + run.CacheRead, t.CacheWrite + run.CacheWrite, t.Output + run.Output}
		}
	}
	r.tokens = t
	r.Usage = model.Usage{Input: t.Input + t.CacheRead + t.CacheWrite, Cached: t.CacheRead, Output: t.Output}
	r.CacheWrites = t.CacheWrite
}
