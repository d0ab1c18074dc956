package httptool

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"code.dny.dev/ssrf"
)

// failure is every error of [Tool.Run], which describes its methods.
type failure struct {
	code, text           string
	temporary, uncertain bool
	// status is the one that the server answered with, if that is the failure.
	status int
	// cause is set only to a context's error, as others name addresses.
	cause error
}

func (f *failure) Error() string   { return f.text }
func (f *failure) Unwrap() error   { return f.cause }
func (f *failure) Code() string    { return f.code }
func (f *failure) Temporary() bool { return f.temporary }
func (f *failure) Uncertain() bool { return f.uncertain }
func (f *failure) HTTPStatus() int { return f.status }

// networkFailure words an error of the transport, whose own text may hold the URL.
func networkFailure(ctx context.Context, err error, uncertain bool) *failure {
	f := &failure{code: "network", temporary: true, uncertain: uncertain, cause: ctx.Err()}
	lookup, _ := errors.AsType[*net.DNSError](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[net.Error](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, ssrf.ErrProhibitedIP), errors.Is(err, ssrf.ErrInvalidHostPort):
		f.code, f.temporary, f.text = "blocked_address", false, "the address is private, local or reserved, so it was not contacted"
	case errors.Is(f.cause, context.Canceled):
		f.code, f.temporary, f.text = "canceled", false, "the call was canceled"
	case lookup != nil && lookup.IsNotFound:
		f.text = "no host has that name"
	case lookup != nil:
		f.text = "the host's name could not be looked up"
	case f.cause != nil, network != nil && network.Timeout():
		f.code, f.text = "timeout", "the server did not answer in time"
	case certificate != nil:
		f.temporary, f.text = false, "the server's TLS certificate is expired, untrusted or for another name"
	case errors.As(err, new(tls.RecordHeaderError)):
		f.temporary, f.text = false, "the server does not speak TLS on that port"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		f.text = "the server closed the connection before its answer was complete"
	case errno != 0:
		f.text = "the connection failed: " + errno.Error()
	default:
		f.text = "the connection broke, or the answer was not valid HTTP"
	}
	return f
}

func statusFailure(code int, excerpt string) *failure {
	return &failure{
		code:      "http_status",
		status:    code,
		text:      strings.TrimSuffix(fmt.Sprintf("the server answered %s: %s", status(code), excerpt), ": "),
		temporary: code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500,
		// A gateway says that it has lost the answer, as a connection of our own might.
		uncertain: code == http.StatusBadGateway || code == http.StatusGatewayTimeout,
	}
}

func status(code int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
}
