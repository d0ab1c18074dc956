package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// EncryptedReasoning starts the encrypted_content with which each reply of the Responses API begins.
const EncryptedReasoning = "encrypted-reasoning-"

// responsesItem is an item of any kind in the input of a Responses request.
type responsesItem struct {
	Type, Role, Name, Arguments, Output string

	Content   json.RawMessage
	CallID    string `json:"call_id"`
	Summary   []json.RawMessage
	Encrypted string `json:"encrypted_content"`
}

// parseResponses reads a request of the Responses API by restating it as one of Chat Completions, so that one script serves both.
func parseResponses(raw []byte) (Request, error) {
	var body struct {
		Model, Instructions string
		Stream              bool
		Store               *bool
		Input               []responsesItem
		Tools               []object
	}
	if err := json.Unmarshal(raw, &body); err != nil {
		return Request{}, err
	}
	if body.Store == nil || *body.Store {
		return Request{}, errors.New("the response would be stored at the provider")
	}
	messages, err := asMessages(body.Instructions, body.Input)
	if err != nil {
		return Request{}, err
	}
	restated := object{"model": body.Model, "stream": body.Stream, "messages": messages}
	var tools []object
	for _, tool := range body.Tools {
		tools = append(tools, object{"type": tool["type"], "function": tool})
		restated["tools"] = tools
	}
	text, _ := json.Marshal(restated)
	req, err := parse(text)
	req.Raw, req.Responses = string(raw), true
	return req, err
}

func asMessages(instructions string, input []responsesItem) ([]object, error) {
	var messages []object
	if instructions != "" {
		messages = append(messages, object{"role": "system", "content": instructions})
	}
	// assistant returns the message that the assistant's latest items make up.
	assistant := func() object {
		if len(messages) == 0 || messages[len(messages)-1]["role"] != "assistant" {
			messages = append(messages, object{"role": "assistant", "tool_calls": []object{}})
		}
		return messages[len(messages)-1]
	}
	for i, item := range input {
		switch {
		case item.Type == "reasoning":
			followed := i+1 < len(input) && input[i+1].Role != "user" && input[i+1].Type != "function_call_output"
			if !strings.HasPrefix(item.Encrypted, EncryptedReasoning) || item.Summary == nil || !followed {
				return nil, fmt.Errorf("item %d is reasoning that lacks its content, its summary or what it led to", i)
			}
		case item.Type == "function_call":
			m := assistant()
			call := object{"id": item.CallID, "type": "function", "function": object{"name": item.Name, "arguments": item.Arguments}}
			m["tool_calls"] = append(m["tool_calls"].([]object), call)
		case item.Type == "function_call_output":
			messages = append(messages, object{"role": "tool", "tool_call_id": item.CallID, "content": item.Output})
		case item.Type == "message" && item.Role == "assistant":
			assistant()["content"] = item.Content
		case item.Type == "message":
			messages = append(messages, object{"role": item.Role, "content": asContent(item.Content)})
		default:
			return nil, fmt.Errorf("item %d has the unknown type %q", i, item.Type)
		}
	}
	return messages, nil
}

func asContent(content json.RawMessage) any {
	var parts []struct {
		Type, Text string
		URL        string `json:"image_url"`
	}
	if json.Unmarshal(content, &parts) != nil {
		return content
	}
	kinds := map[string]string{"input_text": "text", "input_image": "image_url"}
	restated := make([]object, len(parts))
	for i, part := range parts {
		restated[i] = object{"type": kinds[part.Type], "text": part.Text, "image_url": object{"url": part.URL}}
	}
	return restated
}

// respond streams a reply's text and calls as the Responses API does.
func (s *Server) respond(w http.ResponseWriter, req Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event object) {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
	n := s.calls.Add(1)
	items := []object{{"type": "reasoning", "id": fmt.Sprint("rs_", n), "summary": []object{}, "encrypted_content": fmt.Sprint(EncryptedReasoning, n)}}
	if reply.Text != "" {
		items = append(items, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}})
	}
	for _, c := range reply.Calls {
		items = append(items, object{"type": "function_call", "call_id": fmt.Sprint("call_", s.calls.Add(1)), "name": c.Name, "arguments": c.Args})
	}
	for i, item := range items {
		send(object{"type": "response.output_item.added", "output_index": i, "item": object{"type": item["type"]}})
		if item["type"] == "message" {
			send(object{"type": "response.output_text.delta", "output_index": i, "delta": reply.Text})
		}
		send(object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	usage := object{"input_tokens": len(req.Raw) / 4, "output_tokens": len(reply.Text)/4 + 1}
	send(object{"type": "response.completed", "response": object{"status": "completed", "output": items, "usage": usage}})
}
