package channels

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// TransferTimeout bounds one upload or download.
const TransferTimeout = 2 * time.Minute

// stallTimeout is how long a download may go without a byte.
const stallTimeout = 15 * time.Second

// ErrTooLarge reports a download over the caller's limit, or over the platform's.
var ErrTooLarge = errors.New("the file is too large")

var errStalled = fmt.Errorf("nothing came for %v", stallTimeout)

// Impatient returns a transport for downloads. It gives up on one that has stalled, long before [TransferTimeout].
func Impatient(next http.RoundTripper) http.RoundTripper { return stallTransport{next} }

type stallTransport struct{ next http.RoundTripper }

func (t stallTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &watchedBody{cancel: cancel, stall: time.AfterFunc(stallTimeout, func() { cancel(errStalled) })}
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		body.stall.Stop()
		cancel(nil)
		return nil, err
	}
	body.ReadCloser, resp.Body = resp.Body, body
	return resp, nil
}

// watchedBody restarts the stall timeout of its request with each read.
type watchedBody struct {
	io.ReadCloser
	stall  *time.Timer
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.stall.Reset(stallTimeout)
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	b.stall.Stop()
	return b.ReadCloser.Close()
}

// ReadFile closes the response to a download, and returns its body if that has at most limit bytes.
func ReadFile(resp *http.Response, limit int64) ([]byte, error) {
	defer resp.Body.Close()
	if status := resp.StatusCode; status != http.StatusOK {
		e := &Error{Class: Refused, Err: fmt.Errorf("download: HTTP status %d", status)}
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
			e.Class = Unsent
		}
		return nil, e
	}
	if resp.ContentLength > limit {
		return nil, ErrTooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, ErrTooLarge
	} else if err != nil {
		return nil, Transport(fmt.Errorf("download: %w", err))
	}
	return data, nil
}
