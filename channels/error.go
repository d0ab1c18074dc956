// Package channels is what the wires to Slack, Discord and Telegram share:
// the classes of error, ordered handling of events, catching up, and liveness.
package channels

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"time"
)

// Class says what an API error means for the request that caused it.
type Class int

// The classes of [Error].
const (
	// Unknown means that the request may or may not have taken effect: a lost response, a timeout, most 5xx.
	Unknown Class = iota
	// Unsent means that it had no effect and may be tried again: a failed dial, a rate limit.
	Unsent
	// Refused means that it will never succeed: blocked, archived, removed, forbidden.
	Refused
	// BadMarkup means that the message's formatting was refused.
	BadMarkup
	// Gone means that the message to be edited no longer exists, or can no longer be edited.
	Gone
)

// Error is a failed call of a platform's API. Its text holds no credential.
//
// A rejected token is Refused when logging in or connecting, which stops the
// channel, but Unsent for a send, whose answer stays owed.
type Error struct {
	Class Class
	// Wait is the retry-after that the platform asked for, and AllChats whether it holds for the whole bot.
	Wait     time.Duration
	AllChats bool
	Err      error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Unsent reports that the request certainly had no effect.
func (e *Error) Unsent() bool { return e.Class != Unknown }

// Permanent reports that trying the same request again cannot help.
func (e *Error) Permanent() bool { return e.Class != Unknown && e.Class != Unsent }

// RetryAfter returns how long the platform asked the bot to wait, and whether that holds for all chats.
func (e *Error) RetryAfter() (time.Duration, bool) { return e.Wait, e.AllChats }

// BadMarkup reports that the message's formatting was refused.
func (e *Error) BadMarkup() bool { return e.Class == BadMarkup }

// Gone reports that the message to be edited is gone.
func (e *Error) Gone() bool { return e.Class == Gone }

// Permanent reports whether err is an [Error] that trying again cannot help.
func Permanent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Permanent()
}

// Transport classifies an error that came without an answer from the
// platform. It drops the URL, which may hold a token.
func Transport(err error) *Error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	op, ok := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &Error{Class: Unsent, Err: err}
	}
	return &Error{Class: Unknown, Err: err}
}
