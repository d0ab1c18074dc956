package mcp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/spool-bot/spool/core/internal/convert"
)

// maxEnvelope is the most bytes that are kept of the outer level of a message.
const maxEnvelope = 4 << 10

var errTooLarge = fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)

// message collects one message from a server. Of one that is over the limit it keeps only
// the envelope, so that the call which it answers can fail alone while the session goes on.
type message struct {
	data     []byte
	tooLarge bool

	// envelope is the JSON of a message that is too large, with its inner objects and arrays emptied.
	envelope          []byte
	depth             int
	inString, escaped bool
}

// Write adds to the message. It never fails.
func (m *message) Write(p []byte) (int, error) {
	if !m.tooLarge && len(m.data)+len(p) > maxMessage {
		m.skim(m.data)
		m.data, m.tooLarge = nil, true
	}
	if m.tooLarge {
		m.skim(p)
	} else {
		m.data = append(m.data, p...)
	}
	return len(p), nil
}

// skim adds what belongs to the outer level of the JSON to the envelope.
func (m *message) skim(p []byte) {
	for _, c := range p {
		depthBefore := m.depth
		switch {
		case m.escaped:
			m.escaped = false
		case m.inString:
			m.escaped, m.inString = c == '\\', c != '"'
		case c == '"':
			m.inString = true
		case c == '{' || c == '[':
			m.depth++
		case c == '}' || c == ']':
			m.depth--
		}
		if min(depthBefore, m.depth) <= 1 && len(m.envelope) < maxEnvelope {
			m.envelope = append(m.envelope, c)
		}
	}
}

// bytes ends the message and returns it. In place of an answer that is too large it returns
// an error for the same request, and in place of anything else that is, nil.
func (m *message) bytes() []byte {
	problem := errTooLarge
	if !m.tooLarge {
		if convert.JSONFits(m.data) {
			return m.data
		}
		problem = fmt.Errorf("a message cannot be read: %w", convert.ErrTooManyValues)
		m.skim(m.data)
	}
	var sent struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	if json.Unmarshal(m.envelope, &sent) != nil || sent.ID == nil || sent.Method != "" {
		return nil
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, sent.ID, jsonrpc.CodeInternalError, problem)
}

// copyLine copies the rest of a line, however long, with its line break. The writer must not fail.
func copyLine(to io.Writer, from *bufio.Reader) error {
	for {
		piece, err := from.ReadSlice('\n')
		_, _ = to.Write(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
