package media

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"github.com/spool-bot/spool/internal/descriptors"
)

const connectTimeout = 30 * time.Second

// downloader fetches an image that a model has answered with a link to. It sends no
// credential and, but for the model's own server, reaches only the public internet.
type downloader struct {
	own              *url.URL
	trusted, guarded *http.Transport
	limit            int64
}

func newDownloader(baseURL string, limit int64) *downloader {
	own, _ := url.Parse(baseURL) // The config has checked it.
	transport := func(dialer *net.Dialer) *http.Transport {
		return descriptors.Patient(&http.Transport{DialContext: dialer.DialContext, TLSHandshakeTimeout: connectTimeout, DisableKeepAlives: true})
	}
	d := &downloader{own: own, limit: limit, trusted: transport(&net.Dialer{Timeout: connectTimeout})}
	d.trusted.Proxy = http.ProxyFromEnvironment
	d.guarded = transport(&net.Dialer{Timeout: connectTimeout, Control: ssrf.New(ssrf.WithAnyPort()).Safe})
	return d
}

// RoundTrip judges each request by itself, so that a redirect gains nothing.
func (d *downloader) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == d.own.Scheme && strings.EqualFold(req.URL.Host, d.own.Host) {
		return d.trusted.RoundTrip(req)
	}
	return d.guarded.RoundTrip(req)
}

// get returns the bytes behind a link. An error does not name the link, which may be signed.
func (d *downloader) get(ctx context.Context, link string) ([]byte, error) {
	if _, encoded, found := strings.Cut(link, ";base64,"); found && strings.HasPrefix(link, "data:") {
		return base64.StdEncoding.DecodeString(encoded)
	}
	target, err := (&url.URL{Scheme: d.own.Scheme, Host: d.own.Host}).Parse(link)
	if err != nil || link == "" {
		return nil, errors.New("the answer has no valid link to it")
	}
	req := (&http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"User-Agent": {"spool"}}}).WithContext(ctx)
	resp, err := (&http.Client{Transport: d}).Do(req)
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return nil, errors.New("its link leads to a private address other than the model's")
	} else if err != nil {
		return nil, errors.New("its server cannot be reached")
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its server answered %d", resp.StatusCode)
	}
	return io.ReadAll(io.LimitReader(resp.Body, d.limit+1)) // One that is larger is refused when it is stored.
}
