package mcp

import (
	"slices"
	"strings"
	"sync"
)

// issuedTokens are the latest OAuth tokens of a server: secrets that the config cannot know.
type issuedTokens struct {
	mu     sync.Mutex
	latest []string
}

func (t *issuedTokens) add(token string) {
	const kept = 4 // A call may outlast the token that it was sent with.
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.latest, token) {
		t.latest = append(t.latest[max(0, len(t.latest)+1-kept):], token)
	}
}

func (t *issuedTokens) scrub(text string) string {
	const shortest = 8 // A stand-in such as "none" would be blotted out of every text.
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, token := range t.latest {
		if len(token) >= shortest {
			text = strings.ReplaceAll(text, token, "[redacted]")
		}
	}
	return text
}
