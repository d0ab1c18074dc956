// Package repeat says when two calls are the same, and when a side effect of a turn would repeat an earlier one.
package repeat

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/spool-bot/spool/core/schema"
)

// Identity returns a short text that is the same for equal calls. The order of keys and the spelling of numbers
// do not count. Pass the arguments as the journal records them, with their defaults and their converted types.
func Identity(tool, args string) string {
	value, err := schema.Decode(args)
	if err == nil {
		args = schema.Encode(value)
	}
	sum := sha256.Sum256([]byte(tool + "\x00" + args))
	return hex.EncodeToString(sum[:16])
}
