package wire

import (
	"strings"

	"github.com/spool-bot/spool/core/model/internal/markup"
)

// Text gathers the text of a reply as the model wrote it. Package model removes its markup, for every provider.
type Text struct {
	// Preview, if set, is given the whole text each time it grows.
	Preview func(string)

	text strings.Builder
}

// Add takes the next chunk.
func (t *Text) Add(chunk string) {
	t.text.WriteString(chunk)
	if t.Preview != nil && chunk != "" {
		t.Preview(t.text.String())
	}
}

// Len returns the bytes of text so far.
func (t *Text) Len() int { return t.text.Len() }

// String returns the text so far.
func (t *Text) String() string { return t.text.String() }

// CutUnopened removes thinking that has no opening tag, because the server's template wrote that.
// The closing tag stays, and tells package model that what follows it comes after thinking.
func CutUnopened(text string) (answer string, found bool) {
	at := markup.Strip(text, nil).UnopenedEnd
	return text[at:], at > 0
}
