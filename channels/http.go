package channels

import (
	"net"
	"net/http"
	"time"

	"github.com/spool-bot/spool/internal/descriptors"
)

// CallTimeout bounds one call of a platform's API, other than a long poll.
const CallTimeout = 30 * time.Second

// NewTransport returns a transport for one bot's API calls. It speaks
// HTTP/1.1 only, so that a request that times out takes its dead connection
// with it. Callers set deadlines.
func NewTransport() *http.Transport {
	return descriptors.Patient(&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     50 * time.Second,
	})
}
