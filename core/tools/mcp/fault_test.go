package mcp

import (
	"context"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// runFor makes a call with a timeout, and returns its error.
func (b *bench) runFor(timeout time.Duration, name string) error {
	tool := b.tool(name)
	ctx, cancel := context.WithTimeout(b.t.Context(), timeout)
	defer cancel()
	_, err := b.run(ctx, tool, "{}")
	return err
}

func TestServerThatListsItsToolsButAnswersNoCallIsConnectedAnew(t *testing.T) {
	p := newPeer()
	p.add(&sdk.Tool{Name: "stuck"}, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		select {
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return text("late"), nil
	})
	b := start(t, p.host(t, p.streamable(nil)).entry(""))
	b.offered()
	first := b.current()
	for attempt := 0; attempt < 50 && b.current() == first; attempt++ {
		_ = b.runFor(200*time.Millisecond, "stuck")
	}
	contains(t, first.failure, "3 calls in a row")
	equal(t, b.call("echo", "{}"), "echo {}")
}

func TestOversizedResultCostsOnlyItsCall(t *testing.T) {
	for name, entry := range map[string]func(*testing.T, *peer) string{
		"stdio":  func(*testing.T, *peer) string { return playing("server", "") },
		"events": func(t *testing.T, p *peer) string { return p.host(t, p.streamable(nil)).entry("") },
		"json": func(t *testing.T, p *peer) string {
			return p.host(t, p.streamable(&sdk.StreamableHTTPOptions{JSONResponse: true})).entry("")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, entry(t, childPeer()))
			b.offered()
			first := b.current()
			contains(t, b.fails("huge", "{}", "server_error", true), "over the limit of 16 MiB")
			equal(t, b.call("echo", "{}"), "echo {}")
			equal(t, b.current(), first)
		})
	}
}

func TestOversizedMessageIsAnsweredWhereverItsIDStands(t *testing.T) {
	nested := `{"id":9,"text":"\"}\\` + strings.Repeat("x", maxMessage) + `"}`
	for sent, want := range map[string]string{
		`{"id":8,"result":[` + strings.Repeat("{},", 400_000) + `{}]}`:    "so many values",
		`{"result":` + nested + `,"jsonrpc":"2.0","id":7}`:                `"id":7`,
		`{"jsonrpc":"2.0","id":7,"method":"ask","params":` + nested + `}`: "",
	} {
		var m message
		_, _ = m.Write([]byte(sent))
		got := string(m.bytes())
		contains(t, got, want)
		equal(t, got == "", want == "")
	}
}
