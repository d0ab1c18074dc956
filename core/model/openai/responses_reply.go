package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// maxItems leaves room for reasoning and a message beside every call.
const maxItems = 4 * wire.MaxCalls

// commentary is the phase of a message in which the model says what it is about to do.
const commentary = "commentary"

// undeliveredImage stands for a reply that is nothing but an image. Taken for an empty reply, it would be drawn and paid for again.
const undeliveredImage = "(The model answered with an image of its own, which cannot be shown here.)"

// responseEvent is one event of a stream, or a whole response.
type responseEvent struct {
	Type string `json:"type"`
	// Index places an event. Ids cannot, as some gateways change an item's id from one event to the next.
	Index    int           `json:"output_index"`
	Delta    string        `json:"delta"`
	Item     outputItem    `json:"item"`
	Response *responseBody `json:"response"`
	responseBody
}

type responseBody struct {
	Status     string          `json:"status"`
	Output     []outputItem    `json:"output"`
	Usage      *usage          `json:"usage"`
	Error      json.RawMessage `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

// outputItem is an item of any kind. Only messages, function calls and reasoning are read.
type outputItem struct {
	reasoningItem
	Phase     string    `json:"phase"`
	CallID    string    `json:"call_id"`
	Name      string    `json:"name"`
	Arguments arguments `json:"arguments"`
}

// text returns what a message says.
func (item *outputItem) text() string {
	var parts []struct{ Type, Text, Refusal string }
	_ = json.Unmarshal(item.Content, &parts) // Content of another shape holds no text.
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text + part.Refusal)
	}
	return text.String()
}

// item is an output item that is being streamed.
type item struct {
	outputItem
	index int
	// body is a message's text or a call's arguments.
	body strings.Builder
	done bool
}

// response gathers a reply of the Responses API.
type response struct {
	model.Completion
	// text serves the preview. The message's text is put together from the items, once all are known.
	text  wire.Text
	items []*item
	// writing is the message that the preview ends with.
	writing *item
	// drew reports an image from a tool of the provider's own, which only a model's params can turn on.
	drew bool
}

func (r *response) read(s *wire.Stream) error {
	r.Accepted = true
	for {
		data, err := s.Next()
		var e responseEvent
		if err == nil {
			err = wire.Decode(data, &e)
		}
		if err != nil {
			return err
		}
		switch {
		case e.Type == "error" || wire.Present(e.Error):
			return r.fail(data)
		case e.Type == "response.completed", e.Type == "response.incomplete", e.Type == "response.failed":
			return r.end(cmp.Or(e.Response, &responseBody{}), strings.TrimPrefix(e.Type, "response."))
		case e.Type == "" && e.Status != "":
			return r.end(&e.responseBody, e.Status)
		case !strings.HasPrefix(e.Type, "response.") || e.Type == "response.in_progress":
			continue // It is a keep-alive.
		}
		if err := r.add(&e); err != nil {
			return err
		}
		s.Progressed(false)
	}
}

func (r *response) fail(report []byte) error {
	r.Accepted = r.Generated > 0 || r.Usage.Input > 0
	return wire.Classify(0, report)
}

func (r *response) add(e *responseEvent) error {
	switch e.Type {
	case "response.output_item.added":
		r.item(e.Index, e.Item.Type).outputItem = e.Item
	case "response.output_item.done":
		r.complete(r.item(e.Index, e.Item.Type), e.Item)
	case "response.output_text.delta", "response.refusal.delta":
		r.write(r.item(e.Index, "message"), e.Delta)
	case "response.function_call_arguments.delta":
		r.item(e.Index, "function_call").body.WriteString(e.Delta)
		r.Generated += len(e.Delta)
	}
	return r.checkSize()
}

func (r *response) checkSize() error {
	switch {
	case len(r.items) > maxItems:
		return wire.Oversized(maxItems, "output items")
	case r.Generated > wire.MaxReply:
		return wire.Oversized(wire.MaxReply, "bytes")
	}
	return nil
}

// item returns the item of a kind at an index, which it begins if there is none.
func (r *response) item(index int, kind string) *item {
	for _, it := range slices.Backward(r.items) {
		if it.index == index && it.Type == kind && !it.done {
			return it
		}
	}
	it := &item{index: index}
	it.Type = kind
	r.items = append(r.items, it)
	return it
}

// write adds to a message's text, and to the preview.
func (r *response) write(message *item, text string) {
	if r.writing != nil && r.writing != message {
		r.text.Add("\n\n")
	}
	r.writing = message
	message.body.WriteString(text)
	r.Generated += len(text)
	r.text.Add(text)
}

// complete takes an item's final form, which counts over what was streamed of it.
func (r *response) complete(it *item, final outputItem) {
	var whole string
	switch final.Type {
	case "message":
		whole = final.text()
		if rest, ok := strings.CutPrefix(whole, it.body.String()); ok && rest != "" {
			r.write(it, rest)
		}
	case "function_call":
		whole = string(final.Arguments)
	case "reasoning":
		r.Generated += len(final.Encrypted) + len(final.Summary) + len(final.Content)
	default:
		r.drew = r.drew || final.Type == "image_generation_call"
		final = outputItem{} // An item of a kind that was never asked for is passed over.
	}
	if whole != "" && whole != it.body.String() {
		r.Generated += max(len(whole)-it.body.Len(), 0)
		it.body.Reset()
		it.body.WriteString(whole)
	}
	it.outputItem, it.done = final, true
}

// end takes the response's last state.
func (r *response) end(body *responseBody, status string) error {
	body.Usage.report(&r.Completion)
	if len(r.items) == 0 {
		for i, final := range body.Output {
			r.complete(r.item(i, final.Type), final)
			if err := r.checkSize(); err != nil {
				return err
			}
		}
	}
	reason := body.Incomplete.Reason
	switch {
	case wire.Present(body.Error):
		return r.fail(body.Error)
	case reason == "content_filter":
		return &model.Error{Failure: model.Filtered, Detail: "the response is incomplete: " + reason}
	case reason == "max_output_tokens", reason == "max_tokens":
		r.Cut = true
	case status != "completed":
		return &model.Error{Failure: model.Unavailable, Detail: strings.TrimSpace("the response is " + status + " " + reason)}
	}
	if r.count(isCall) > wire.MaxCalls {
		return wire.Oversized(wire.MaxCalls, "tool calls")
	}
	return nil
}

func isCall(it *item) bool { return it.Type == "function_call" && it.Name != "" }

func isAnswer(it *item) bool {
	return it.Type == "message" && it.Phase != commentary && it.body.Len() > 0
}

func (r *response) count(matches func(*item) bool) (n int) {
	for _, it := range r.items {
		if matches(it) {
			n++
		}
	}
	return n
}

// message returns the reply. A final answer leaves out the commentary ahead of it.
func (r *response) message(origin string) model.Message {
	m := model.Message{Role: model.RoleAssistant}
	final := r.count(isAnswer) > 0 && r.count(isCall) == 0
	var kept []keptItem
	worthKeeping := false
	for _, it := range r.items {
		switch {
		case isCall(it):
			m.Calls = append(m.Calls, model.Call{ID: it.CallID, Name: it.Name, Args: it.body.String()})
			kept = append(kept, keptItem{Call: true})
		case it.Type == "message" && (isAnswer(it) || !final):
			if m.Text != "" && it.body.Len() > 0 {
				m.Text += "\n\n"
			}
			m.Text += it.body.String()
			kept = append(kept, keptItem{Message: &keptMessage{Phase: it.Phase, End: len(m.Text)}})
			worthKeeping = worthKeeping || it.Phase != ""
		case it.Type == "reasoning" && it.done && it.replayable():
			kept = append(kept, keptItem{Reasoning: it.forReplay()})
			worthKeeping = true
		}
	}
	if r.drew && m.Text == "" && len(m.Calls) == 0 {
		m.Text = undeliveredImage
	}
	if worthKeeping {
		data, _ := json.Marshal(kept) // It holds only what was read from JSON.
		m.Opaque = &model.Opaque{Origin: origin, Data: data}
	}
	return m
}

// replayable reports whether the item holds the reasoning itself. An id alone refers to something that the server has not stored.
func (item reasoningItem) replayable() bool { return item.Encrypted != "" || hasEntries(item.Content) }

// forReplay returns the item as the API takes it back, which is always with a summary and never with a null.
func (item reasoningItem) forReplay() *reasoningItem {
	if !hasEntries(item.Summary) {
		item.Summary = json.RawMessage("[]")
	}
	if !hasEntries(item.Content) {
		item.Content = nil
	}
	return &item
}

func hasEntries(list json.RawMessage) bool { return wire.Present(list) && string(list) != "[]" }
