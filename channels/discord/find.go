package discord

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
)

const (
	// attemptTTL is how long the record of a send is kept, and so how long [Client.Find] can tell whether it arrived.
	attemptTTL = 14 * 24 * time.Hour
	// maxSkew is how far this machine's clock may be ahead of Discord's.
	maxSkew = 5 * time.Minute
	// maxSearched bounds how many messages can have come between an attempt and its post.
	maxSearched = 1000
)

// attempt is what identifies a post in history, stored before it is sent.
//
// History has no nonce, and a message has no field for data that readers do not
// get: invisible characters would travel with every copied command and link.
type attempt struct {
	Channel string `json:"channel"`
	// After is the channel's last message at the time, which rules out earlier posts with the same text.
	After   string `json:"after,omitempty"`
	ReplyTo string `json:"reply_to,omitempty"`
	Print   string `json:"print"`
}

func (c *Client) noteAttempt(ctx context.Context, key string, ch Channel, d Draft) error {
	note, err := json.Marshal(attempt{ch.ID, ch.LastMessageID, d.ReplyTo, fingerprint(d.Content, d.File != nil)})
	if err == nil {
		err = c.state.Put(ctx, c.key("sent/"+key), string(note), attemptTTL)
	}
	if err != nil {
		return unsent("note a send", err)
	}
	return nil
}

// made reports whether a later message of the bot's is the attempt's post.
func (a attempt) made(m *Message) bool {
	if m.Edited != "" {
		return m.ReplyTo() == a.ReplyTo
	}
	// A reply to a deleted message is posted as an ordinary one.
	return (m.ReplyTo() == a.ReplyTo || m.ReplyTo() == "") && fingerprint(m.Content, len(m.Attachments) > 0) == a.Print
}

// Find returns the message that [Client.Post] made under key no earlier than
// since, or nil. A send must be settled before the next one to the same conversation.
func (c *Client) Find(ctx context.Context, key string, since time.Time) (*Message, error) {
	note, err := c.state.Get(ctx, c.key("sent/"+key))
	if err != nil {
		return nil, unsent("read the note of a send", err)
	}
	if note == "" {
		return nil, nil
	}
	var a attempt
	if err := json.Unmarshal([]byte(note), &a); err != nil {
		return nil, refusal("read the note of a send: %w", err)
	}
	searched := 0
	for m, err := range c.after(ctx, a.Channel, newest(a.After, idAt(since.Add(-maxSkew)))) {
		if err != nil {
			return nil, fmt.Errorf("look for a sent message: %w", err)
		}
		if m.Author.ID == c.self && m.Written() && a.made(m) {
			c.advance(a.Channel, m.ID)
			return m, nil
		}
		searched++
		if searched == maxSearched {
			break
		}
	}
	return nil, nil
}

// fingerprint covers only letters and digits, as Discord drops some other characters from what it is sent.
func fingerprint(content string, file bool) string {
	kept := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, content)
	return digest(fmt.Sprint(file, " ", kept))
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:8])
}
