package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// The limits on requests without a channel's own token, whatever they ask for.
const (
	requestsPerMinute = 1200
	maxOpenEach       = 64
	maxOpen           = 10_000
	// maxNetworks bounds the memory of a minute. Any further networks count as one.
	maxNetworks = 100_000
)

// gate counts requests by network. Its zero value is ready.
type gate struct {
	mu     sync.Mutex
	since  time.Time
	recent map[netip.Prefix]int
	open   map[netip.Prefix]int
	total  int
}

// enter admits a request until leave is called.
func (g *gate) enter(from netip.Prefix) (leave func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == nil {
		g.open = map[netip.Prefix]int{}
	}
	if time.Since(g.since) >= time.Minute {
		g.since, g.recent = time.Now(), map[netip.Prefix]int{}
	}
	if len(g.recent) >= maxNetworks && g.recent[from] == 0 {
		from = netip.Prefix{}
	}
	switch {
	case g.recent[from] >= requestsPerMinute:
		return nil, tooMany("That is more than %d requests a minute.", requestsPerMinute)
	case g.open[from] >= maxOpenEach:
		return nil, tooMany("%d requests from your address are still open.", maxOpenEach)
	case g.total >= maxOpen:
		return nil, tooMany("%d visitors' requests are open, which is the limit.", maxOpen)
	}
	g.recent[from]++
	g.open[from]++
	g.total++
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.total--
		g.open[from]--
		if g.open[from] == 0 {
			delete(g.open, from)
		}
	}, nil
}

func tooMany(format string, limit int) error {
	return &problem{http.StatusTooManyRequests, "too_fast", fmt.Sprintf(format, limit)}
}

// network returns the client's IPv4 address, or its IPv6 /64, all of which one subscriber has.
// X-Forwarded-For is read from the right, and only as far as trusted proxies have written it.
func network(r *http.Request, proxies []netip.Prefix) netip.Prefix {
	client := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		next := parseAddress(strings.TrimSpace(hop))
		if !next.IsValid() || !slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(client) }) {
			break
		}
		client = next
	}
	prefix, _ := client.Prefix(min(client.BitLen(), 64))
	return prefix
}

// parseAddress takes an address with or without a port, and returns the zero value for anything else.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
