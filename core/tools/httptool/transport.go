package httptool

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/spool-bot/spool/internal/descriptors"
)

const (
	// connectTimeout ends a dial or a handshake, which net/http lets outlive its request.
	connectTimeout = 30 * time.Second
	maxHeaderBytes = 1 << 20
)

func trustedTransport(idempotent bool) *http.Transport {
	transport := newTransport(idempotent, nil)
	transport.Proxy = http.ProxyFromEnvironment
	return transport
}

// guardedTransport uses no proxy, as the guard would then see only the proxy's address.
func guardedTransport(idempotent bool) *http.Transport { return newTransport(idempotent, guard()) }

// dialControl sees each address after its name is resolved and before it is dialled.
type dialControl = func(network, address string, conn syscall.RawConn) error

// guard refuses every address that is not on the public internet.
func guard() dialControl { return ssrf.New(ssrf.WithAnyPort()).Safe }

func newTransport(idempotent bool, control dialControl) *http.Transport {
	transport := &http.Transport{
		DialContext:            (&net.Dialer{Timeout: connectTimeout, Control: control}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        time.Minute,
		Protocols:              new(http.Protocols),
		// net/http resends a request by itself when a reused connection drops, and
		// when an HTTP/2 stream is refused. On a new HTTP/1.1 connection it never does.
		DisableKeepAlives: !idempotent,
	}
	transport.Protocols.SetHTTP1(true)
	transport.Protocols.SetHTTP2(idempotent)
	return descriptors.Patient(transport)
}

// send makes one round trip. It uses no [http.Client], which would follow redirects by its own rules.
func (t *Tool) send(ctx context.Context, req *request) (*http.Response, error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	out, err := http.NewRequestWithContext(traced, req.method, req.url.String(), bytes.NewReader(req.body))
	if err != nil {
		return nil, &failure{code: "bad_argument", text: errAddress.Error()}
	}
	out.Header = req.header.Clone()
	if host := req.header.Get("Host"); host != "" {
		out.Host = host
	}
	transport := t.trusted
	if req.guarded {
		transport = t.guarded
	}
	resp, err := transport.RoundTrip(out)
	if err != nil {
		return nil, networkFailure(ctx, err, connected.Load())
	}
	return resp, nil
}
