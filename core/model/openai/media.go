package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// What is charged where a server reports no usage: cautious guesses, so that budgets still bind.
const (
	bytesPerToken       = 3
	audioBytesPerSecond = 4000
	tokensPerSecond     = 10
	tokensPerImage      = 1600
)

// Upload is a file in a request. Servers go by the ending of its name.
type Upload struct {
	Name, Type string
	Data       []byte
}

// Picture is an image that a model has made: its bytes, or else where to fetch them.
type Picture struct {
	Data []byte
	URL  string
}

// Media is one model that transcribes, speaks or draws. Each method makes a single
// attempt, and fails with a [*model.Error] or the context's error.
type Media struct {
	cfg                                    *config.Model
	limit                                  int
	transcriptions, speech, images, edited *wire.Client
}

// NewMedia returns the client of a model whose files have at most limit bytes. It does no I/O.
func NewMedia(cfg *config.Model, limit int64) *Media {
	at := func(path string) *wire.Client { return wire.NewClient(cfg, path, credential(cfg)) }
	return &Media{cfg, int(limit), at("/audio/transcriptions"), at("/audio/speech"), at("/images/generations"), at("/images/edits")}
}

// receipt is what a JSON answer says beside its content.
type receipt struct {
	Error json.RawMessage `json:"error"`
	Usage struct {
		Input   int64   `json:"input_tokens"`
		Output  int64   `json:"output_tokens"`
		Seconds float64 `json:"seconds"`
	} `json:"usage"`
}

func tokens(text string) int64 { return int64(len(text)/bytesPerToken + 1) }

// Transcribe returns what is said in a recording.
func (m *Media) Transcribe(ctx context.Context, recording Upload) (string, model.Work, error) {
	contentType, body := multipartForm(m.fields(wire.Fields{"response_format": "json"}), "file", recording)
	answer, err := m.transcriptions.Send(ctx, contentType, body, wire.MaxReply)
	if err != nil {
		return "", model.Work{}, err
	}
	var reply struct {
		receipt
		Text *string `json:"text"`
	}
	format := string(m.cfg.Params["response_format"])
	err = json.Unmarshal(answer, &reply)
	switch {
	case slices.Contains([]string{`"text"`, `"srt"`, `"vtt"`}, format):
		reply.Text = new(string(answer))
	case wire.Present(reply.Error):
		return "", model.Work{}, m.transcriptions.Failure(answer)
	case err != nil || reply.Text == nil:
		return "", model.Work{}, &model.Error{Failure: model.Unavailable, Detail: "the answer is no transcript"}
	}
	seconds := cmp.Or(reply.Usage.Seconds, float64(len(recording.Data))/audioBytesPerSecond)
	return strings.TrimSpace(*reply.Text), model.Work{
		Input: cmp.Or(reply.Usage.Input, int64(seconds*tokensPerSecond)), Output: cmp.Or(reply.Usage.Output, tokens(*reply.Text)), Seconds: seconds,
	}, nil
}

// Speak returns a recording of a text.
func (m *Media) Speak(ctx context.Context, text string) ([]byte, model.Work, error) {
	body, _ := json.Marshal(m.fields(wire.Fields{"input": text, "voice": "alloy"})) // The params are valid JSON.
	sound, err := m.speech.Send(ctx, "application/json", body, m.limit)
	switch {
	case err != nil:
		return nil, model.Work{}, err
	case json.Valid(sound):
		return nil, model.Work{}, m.speech.Failure(sound)
	}
	return sound, model.Work{Input: tokens(text)}, nil
}

// Draw returns the images that a prompt gives or, with an original, makes of that.
// It asks for no response_format, which some models refuse, and takes either.
func (m *Media) Draw(ctx context.Context, prompt string, original *Upload) ([]Picture, model.Work, error) {
	fields, client, contentType := m.fields(wire.Fields{"prompt": prompt}), m.images, "application/json"
	body, _ := json.Marshal(fields) // The params are valid JSON.
	if original != nil {
		client = m.edited
		contentType, body = multipartForm(fields, "image", *original)
	}
	answer, err := client.Send(ctx, contentType, body, base64.StdEncoding.EncodedLen(m.limit)+wire.MaxReply)
	if err != nil {
		return nil, model.Work{}, err
	}
	var reply struct {
		receipt
		Data []struct {
			Data []byte `json:"b64_json"`
			URL  string `json:"url"`
		} `json:"data"`
	}
	if err := json.Unmarshal(answer, &reply); wire.Present(reply.Error) {
		return nil, model.Work{}, client.Failure(answer)
	} else if err != nil || len(reply.Data) == 0 {
		return nil, model.Work{}, &model.Error{Failure: model.Empty, Detail: "the answer holds no image"}
	}
	pictures := make([]Picture, len(reply.Data))
	for i, item := range reply.Data {
		pictures[i] = Picture(item)
	}
	return pictures, model.Work{
		Input: cmp.Or(reply.Usage.Input, tokens(prompt)), Output: cmp.Or(reply.Usage.Output, int64(len(pictures))*tokensPerImage),
	}, nil
}

func (m *Media) fields(own wire.Fields) wire.Fields {
	own["model"] = m.cfg.Model
	return own.With(m.cfg.Params)
}

// multipartForm encodes fields and a file as multipart/form-data. Writes to its buffer cannot fail.
func multipartForm(fields wire.Fields, fileField string, file Upload) (contentType string, body []byte) {
	var out bytes.Buffer
	out.Grow(len(file.Data) + 4<<10)
	parts := multipart.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		text := fmt.Sprintf("%s", fields[name])
		if raw, isParam := fields[name].(json.RawMessage); isParam {
			_ = json.Unmarshal(raw, &text) // A string loses its quotes, and anything else stays JSON.
		}
		_ = parts.WriteField(name, text)
	}
	part, _ := parts.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(fileField, file.Name)}, "Content-Type": {file.Type},
	})
	_, _ = part.Write(file.Data)
	_ = parts.Close()
	return parts.FormDataContentType(), out.Bytes()
}
