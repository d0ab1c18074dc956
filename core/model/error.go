package model

import "time"

// Failure says why a model gave no answer, and so what a [Chain] does next.
type Failure int

// The first four failures and Discarded may pass, and are retried.
const (
	// Unavailable is a server that is unreachable, failing or broke off its reply.
	Unavailable Failure = iota
	// RateLimited is a request to slow down.
	RateLimited
	// Silent is a model that said nothing for its idle timeout.
	Silent
	// Empty is a reply with neither visible text nor calls.
	Empty
	// BadKey is a missing or rejected credential.
	BadKey
	// NoCredit is an account that has nothing left to spend.
	NoCredit
	// NotFound is a wrong base URL or model name.
	NotFound
	// Refused is a request that the provider takes for invalid.
	Refused
	// BadReasoning is a refusal of the [Opaque] data that was replayed.
	BadReasoning
	// Filtered is a request or reply that a content filter stopped.
	Filtered
	// TooLong is a request that exceeds the context window.
	TooLong
	// OutOfTokens is a reply that the token limit ended before any text.
	OutOfTokens
	// Oversized is a reply beyond the limits on its size or number of calls.
	Oversized
	// Unscripted is a request that no rule of a scripted model matches.
	Unscripted
	// Discarded is a reply that the provider says not to use, as it broke the schema that it was to follow.
	Discarded
	// Panicked is a [Provider] that panicked. The request goes to a fallback, and is not retried.
	Panicked
)

// transient reports whether the same request may yet succeed.
func (f Failure) transient() bool {
	return f == Unavailable || f == RateLimited || f == Silent || f == Empty || f == Discarded
}

// general reports whether other requests would fail in the same way.
func (f Failure) general() bool {
	return f == Unavailable || f == RateLimited || f == Silent || f == BadKey || f == NoCredit || f == NotFound
}

// Error is a model's failure to answer.
type Error struct {
	Failure Failure
	// Detail is for the log. It may quote the provider, and holds no credential.
	Detail string
	// Status is the HTTP status with which the provider refused, if it did.
	Status int
	// RetryAfter is the wait that the provider asked for, if any.
	RetryAfter time.Duration
	// Window is the context window that the provider stated, if any.
	Window int
	// Adjusted, if set, says how the [Provider] has changed its requests to meet this refusal.
	// The request is then made again at once, and the text is logged the first time.
	Adjusted string
	// Explanation, if set, is the [Error.Reason]. It must be safe to show in a chat.
	Explanation string

	// model is the model's name in the config.
	model string
	// outage reports that the provider is down or overloaded, as opposed to having given a bad reply.
	outage bool
	// next is the failure of the model that was tried after this one.
	next *Error
}

// Error describes the failure of every model that was tried.
func (e *Error) Error() string {
	text := e.Reason()
	if e.model != "" {
		text = e.model + ": " + text
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	if e.next != nil {
		text += "; then " + e.next.Error()
	}
	return text
}

// Outage reports whether any model that was tried was unreachable, failing or rate limited,
// so that the same request may be answered later. It returns the shortest wait that those asked for.
func (e *Error) Outage() (retryAfter time.Duration, found bool) {
	for ; e != nil; e = e.next {
		if e.outage && (!found || e.RetryAfter < retryAfter) {
			retryAfter, found = max(e.RetryAfter, 0), true
		}
	}
	return retryAfter, found
}

// Reason returns a short phrase that is safe to show in a chat.
func (e *Error) Reason() string {
	if e.Explanation != "" {
		return e.Explanation
	}
	switch e.Failure {
	case RateLimited:
		return "the model is getting too many requests"
	case Silent:
		return "the model did not respond in time"
	case Empty:
		return "the model gave an empty reply"
	case BadKey:
		return "the model rejected its API key"
	case NoCredit:
		return "the model's account is out of credit or has reached its spending limit"
	case NotFound:
		return "the model was not found at its provider"
	case Refused, BadReasoning:
		return "the model refused the request"
	case Filtered:
		return "the model's content filter stopped it"
	case TooLong:
		return "the request is too long for the model's context window"
	case OutOfTokens:
		return "the model reached its token limit before it wrote an answer"
	case Oversized:
		return "the model's reply was too large"
	case Discarded:
		return "the model's answer did not have the required form"
	case Unscripted:
		return "the scripted model has no rule for this message"
	default:
		return "the model is unavailable"
	}
}
