package core

import "errors"

// reasoned is an error that can be explained in a chat.
type reasoned interface {
	error
	Reason() string
}

// Reason returns a short phrase for why a run failed, such as "the model
// rejected its API key". It holds no provider's words, so it may be shown in a chat.
func Reason(err error) string {
	if r, ok := errors.AsType[reasoned](err); ok {
		return r.Reason()
	}
	return "something went wrong on my side"
}

// Fail returns an error with a [Reason]. Its cause, which may be nil, is for the log.
func Fail(reason string, cause error) error { return failure{reason, cause} }

type failure struct {
	reason string
	cause  error
}

func (f failure) Reason() string { return f.reason }

func (f failure) Error() string {
	if f.cause == nil {
		return f.reason
	}
	return f.reason + ": " + f.cause.Error()
}
