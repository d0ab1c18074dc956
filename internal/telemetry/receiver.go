package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
)

const (
	protobufType  = "application/x-protobuf"
	exportTimeout = 10 * time.Second
	maxResponse   = 4 << 10
)

// receiver is an OTLP/HTTP endpoint.
type receiver struct {
	settings config.Telemetry
	resource []attribute
	client   *http.Client
}

// receipt is what became of one request.
type receipt struct {
	lost int
	why  string
	// retry reports that another try may succeed, and after how long the receiver wants it.
	retry bool
	after time.Duration
}

func newReceiver(settings config.Telemetry) *receiver {
	host, _ := os.Hostname()
	return &receiver{
		settings: settings,
		resource: []attribute{text("service.name", settings.ServiceName), text("service.version", version()), text("host.name", host)},
		client: &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
			Timeout:   exportTimeout,
			// A redirect would take the headers to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

func (r *receiver) post(ctx context.Context, spans []message) receipt {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.settings.Endpoint, bytes.NewReader(exportRequest(r.resource, spans)))
	if err != nil {
		return receipt{lost: len(spans), why: "the endpoint is no URL"}
	}
	req.Header.Set("User-Agent", "spool/"+version())
	for name, value := range r.settings.Headers {
		req.Header.Set(name, value.Reveal())
	}
	req.Header.Set("Content-Type", protobufType)
	res, err := r.client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The rest quotes the URL, which may hold a credential.
	}
	if err != nil {
		return receipt{lost: len(spans), why: err.Error(), retry: true}
	}
	defer res.Body.Close()

	body, _ := io.ReadAll(io.LimitReader(res.Body, maxResponse))
	if !strings.HasPrefix(res.Header.Get("Content-Type"), protobufType) {
		body = nil
	}
	if res.StatusCode/100 == 2 {
		n, why := rejected(body)
		return receipt{lost: int(min(n, uint64(len(spans)))), why: "the receiver rejected them: " + why} //nolint:gosec // It is at most an int.
	}
	refusal := receipt{lost: len(spans), why: fmt.Sprintf("the receiver answered %d %s", res.StatusCode, http.StatusText(res.StatusCode))}
	if _, detail := message(body).field(2); len(detail) > 0 { // of a google.rpc.Status
		refusal.why += ": " + string(detail)
	}
	switch res.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		refusal.retry, refusal.after = true, retryAfter(res.Header.Get("Retry-After"))
	}
	return refusal
}

func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32)
	return time.Duration(seconds) * time.Second
}
