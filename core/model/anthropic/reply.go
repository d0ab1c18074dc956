package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// maxBlocks leaves room for text and thinking beside every call.
const maxBlocks = 4 * wire.MaxCalls

// event is one event of a stream, or a whole response.
type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   block  `json:"content_block"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	Delta struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Content    []block         `json:"content"`
	StopReason string          `json:"stop_reason"`
	Usage      usage           `json:"usage"`
	Error      json.RawMessage `json:"error"`
}

// part is a block that is being streamed.
type part struct {
	block
	// textBefore is the bytes of visible text ahead of it.
	textBefore int
	// body is its thinking, or its arguments.
	body, signature strings.Builder
	stopped         bool
}

// reply gathers a response.
type reply struct {
	model.Completion
	text     wire.Text
	parts    []*part
	open     map[int]*part
	calls    int
	tokens   tokens
	finished bool
}

func (r *reply) read(s *wire.Stream) error {
	r.Accepted, r.open = true, map[int]*part{}
	for {
		data, err := s.Next()
		var e event
		if err == nil {
			err = wire.Decode(data, &e)
		}
		if _, fatal := errors.AsType[*model.Error](err); r.finished && err != nil && !fatal {
			return nil
		}
		switch {
		case err != nil:
			return err
		case e.Type == "error" || wire.Present(e.Error):
			r.Accepted = r.Generated > 0 || r.Usage.Input > 0
			return wire.Classify(0, data)
		case e.Type == "message_stop":
			return nil
		case e.Type == "ping" || e.Type == "":
			continue
		}
		if err := r.add(&e); err != nil {
			return err
		}
		s.Progressed(r.finished)
	}
}

func (r *reply) add(e *event) error {
	switch e.Type {
	case "message_start":
		if len(r.parts) > 0 {
			r.restart()
		}
		e.Message.Usage.Output = 0 // A token or two, which would pass for the count if the stream broke off.
		r.count(e.Message.Usage)
	case "content_block_start":
		return r.start(e.Index, e.Block)
	case "content_block_delta":
		if p := r.open[e.Index]; p != nil {
			p.body.WriteString(e.Delta.Thinking + e.Delta.PartialJSON)
			p.signature.WriteString(e.Delta.Signature)
		}
		return r.write(e.Delta.Text, len(e.Delta.Thinking)+len(e.Delta.PartialJSON)+len(e.Delta.Signature))
	case "content_block_stop":
		if p := r.open[e.Index]; p != nil {
			p.stopped = true
		}
	case "message_delta":
		r.count(e.Usage)
		return r.stop(e.Delta.StopReason)
	case "message":
		r.count(e.Usage)
		for i, b := range e.Content {
			if err := r.start(i, b); err != nil {
				return err
			}
			r.open[i].stopped = true
		}
		return r.stop(cmp.Or(e.StopReason, "end_turn"))
	}
	return nil
}

// restart forgets an unfinished message. A gateway that tries again in mid-stream sends the next one straight after it.
func (r *reply) restart() {
	r.text = wire.Text{Preview: r.text.Preview}
	r.parts, r.calls = nil, 0
	clear(r.open)
}

func (r *reply) start(index int, b block) error {
	if b.Type == "tool_use" {
		r.calls++
	}
	switch {
	case r.calls > wire.MaxCalls:
		return wire.Oversized(wire.MaxCalls, "tool calls")
	case len(r.parts) == maxBlocks:
		return wire.Oversized(maxBlocks, "content blocks")
	}
	p := &part{textBefore: r.text.Len(), block: block{Type: b.Type, ID: b.ID, Name: b.Name, Input: b.Input, Data: b.Data}}
	if b.Thinking != nil {
		p.body.WriteString(*b.Thinking)
	}
	p.signature.WriteString(b.Signature)
	r.parts, r.open[index] = append(r.parts, p), p
	if b.Type != "text" {
		b.Text = ""
	}
	return r.write(b.Text, p.body.Len()+len(b.Signature)+len(b.Type)+len(b.ID)+len(b.Name)+len(b.Input)+len(b.Data))
}

// write adds visible text, and counts it with the hidden bytes that came along.
func (r *reply) write(text string, hidden int) error {
	r.Generated += len(text) + hidden
	if r.Generated > wire.MaxReply {
		return wire.Oversized(wire.MaxReply, "bytes")
	}
	r.text.Add(text)
	return nil
}

func (r *reply) stop(reason string) error {
	switch reason {
	case "":
		return nil
	case "max_tokens", "model_context_window_exceeded":
		r.Cut = true
	case "refusal":
		return &model.Error{Failure: model.Filtered, Detail: "stop reason " + reason}
	case "schema_enforcement_failed":
		return &model.Error{Failure: model.Discarded, Detail: "stop reason " + reason}
	case "server_timeout", "pause_turn":
		return &model.Error{Failure: model.Unavailable, Detail: "stop reason " + reason}
	}
	r.finished = true
	return nil
}

func (r *reply) message(origin string) model.Message {
	m := model.Message{Role: model.RoleAssistant, Text: r.text.String()}
	var thoughts []thought
	for _, p := range r.parts {
		b := block{Type: p.Type, Data: p.Data}
		if p.Type == "thinking" {
			b = block{Type: p.Type, Thinking: new(p.body.String()), Signature: p.signature.String()}
		}
		switch {
		case p.Type == "tool_use" && p.Name != "":
			m.Calls = append(m.Calls, model.Call{ID: p.ID, Name: p.Name, Args: cmp.Or(p.body.String(), string(p.Input))})
		case p.stopped && b.sealed():
			thoughts = append(thoughts, thought{b, p.textBefore, len(m.Calls)})
		}
	}
	if thoughts != nil {
		data, _ := json.Marshal(thoughts) // Strings and numbers always encode.
		m.Opaque = &model.Opaque{Origin: origin, Data: data}
	}
	return m
}
