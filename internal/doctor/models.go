package doctor

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"maps"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
)

// The uses of a model, beside the actions of media tools.
const (
	embedding    = "embed"
	transcribing = "transcribe"
)

// Model tries a model in each way that the config uses it, with the smallest request that will do. Provider is for its chats.
func Model(cfg *config.Config, m *config.Model, provider model.Provider) Probe {
	return Probe{"model " + m.Name, func(ctx context.Context, r *Report) {
		if m.Protocol == config.Scripted {
			r.OK("it is a script, which needs no server")
			return
		}
		t := trial{m, openai.NewMedia(m, cfg.Limits.FileBytes()), r}
		uses := otherUses(cfg, m.Name)
		if len(uses) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(cfg.Agents)), func(a *config.Agent) bool { return a.Model == m.Name }) {
			t.chat(ctx, provider)
		}
		for _, use := range uses {
			t.try(ctx, use)
		}
	}}
}

// otherUses returns what a model is asked for other than chats.
func otherUses(cfg *config.Config, name string) (uses []string) {
	if slices.Contains(cfg.Transcribers(), name) {
		uses = append(uses, transcribing)
	}
	for _, tool := range cfg.Tools {
		switch {
		case tool.Knowledge != nil && tool.Knowledge.EmbeddingModel == name:
			uses = append(uses, embedding)
		case tool.Media != nil && tool.Media.Model == name:
			uses = append(uses, tool.Media.Action)
		}
	}
	slices.Sort(uses)
	return slices.Compact(uses)
}

// trial is the requests to one model.
type trial struct {
	cfg    *config.Model
	media  *openai.Media
	report *Report
}

// chat asks with the model's own settings, and with a tool, which some models refuse.
func (t trial) chat(ctx context.Context, provider model.Provider) {
	err := firstWord(ctx, provider, model.Tool{Name: "wait", Description: "Wait a moment.", Schema: []byte(`{"type":"object","properties":{"seconds":{"type":"integer"}}}`)})
	if f := failureOf(err); (f == model.Refused || f == model.BadReasoning) && firstWord(ctx, provider) == nil {
		t.report.Warn(t.cfg.Model+" answers, but takes no tools: "+err.Error(), "for an agent with tools, choose another model, or turn tool calling on in its server")
		return
	}
	t.conclude("answers", err)
}

// firstWord hangs up once the model has begun to answer.
func firstWord(ctx context.Context, provider model.Provider, tools ...model.Tool) error {
	answered := errors.New("answered")
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	reply, err := provider.Complete(ctx, model.Prompt{
		Messages: []model.Message{{Role: model.RoleUser, Text: "Answer with the one word OK."}}, Tools: tools,
		Preview: func(text string) {
			if text != "" {
				hangUp(answered)
			}
		},
	})
	switch {
	case errors.Is(context.Cause(ctx), answered):
		return nil
	case err != nil || reply.Message.Text != "" || len(reply.Message.Calls) > 0:
		return err
	case reply.Cut:
		return &model.Error{Failure: model.OutOfTokens}
	}
	return &model.Error{Failure: model.Empty}
}

func (t trial) try(ctx context.Context, use string) {
	switch use {
	case embedding:
		_, _, err := openai.NewEmbeddings(t.cfg).Embed(ctx, []string{"OK"})
		t.conclude("embeds", err)
	case transcribing:
		_, _, err := t.media.Transcribe(ctx, openai.Upload{Name: "silence.wav", Type: "audio/wav", Data: silence()})
		t.conclude("transcribes", err)
	case config.Speak:
		_, _, err := t.media.Speak(ctx, "OK")
		t.conclude("speaks", err)
	case config.GenerateImage:
		t.draw(ctx, nil)
	case config.EditImage:
		var dot bytes.Buffer
		_ = png.Encode(&dot, image.NewNRGBA(image.Rect(0, 0, 1, 1))) // A buffer takes any write.
		t.draw(ctx, &openai.Upload{Name: "dot.png", Type: "image/png", Data: dot.Bytes()})
	}
}

// draw sends no prompt, as an image is dear. A server that misses the prompt has taken the address and the key.
func (t trial) draw(ctx context.Context, original *openai.Upload) {
	_, _, err := t.media.Draw(ctx, "", original)
	if failureOf(err) == model.Refused && strings.Contains(strings.ToLower(err.Error()), "prompt") {
		t.report.OK("the server for images takes the key; none was drawn, so the name " + t.cfg.Model + " is untried")
		return
	}
	t.conclude("draws", err)
}

// failureOf takes an error that is not a model's, as that of a deadline, for silence.
func failureOf(err error) model.Failure {
	if e, ok := errors.AsType[*model.Error](err); ok {
		return e.Failure
	}
	return model.Silent
}

func (t trial) conclude(does string, err error) {
	switch {
	case err == nil:
		t.report.OK(t.cfg.Model + " " + does)
	case failureOf(err) == model.RateLimited:
		t.report.Warn(err.Error(), "try again in a minute; if it lasts, set max_concurrent or a fallback")
	default:
		t.report.Fail(err.Error(), t.fix(err))
	}
}

func (t trial) fix(err error) string {
	switch failureOf(err) {
	case model.BadKey:
		return "set api_key to a current key for " + t.cfg.BaseURL
	case model.NoCredit:
		return "add credit to the account, or raise its spending limit"
	case model.NotFound:
		if t.cfg.Provider == "ollama" {
			return "run ollama pull " + t.cfg.Model
		}
		return fmt.Sprintf("check that the provider has a model %q, and that base_url (%s) ends with its version, such as /v1", t.cfg.Model, t.cfg.BaseURL)
	case model.OutOfTokens:
		return "raise max_tokens"
	case model.Unavailable, model.Silent:
		return "check that a model's server runs at " + t.cfg.BaseURL + ", and can be reached from here"
	}
	return "check model, max_tokens and params against the provider's documentation"
}

// silence returns a WAV file of half a second: mono, 16 bits, 16 kHz.
func silence() []byte {
	const rate, size = 16000, 16000
	var wav []byte
	for _, field := range []any{
		[]byte("RIFF"), uint32(36 + size), []byte("WAVEfmt "), uint32(16), uint16(1), uint16(1), uint32(rate), uint32(2 * rate), uint16(2), uint16(16),
		[]byte("data"), uint32(size), make([]byte, size),
	} {
		wav, _ = binary.Append(wav, binary.LittleEndian, field) // Each has a fixed size.
	}
	return wav
}
