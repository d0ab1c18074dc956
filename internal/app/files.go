package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/files"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/media"
	"github.com/spool-bot/spool/internal/turn"
	"github.com/spool-bot/spool/shell"
)

// wireFiles lets a runner take in attachments.
func (b *builder) wireFiles(r *turn.Runner) {
	r.Files, r.Fetch = b.store, b.channels.fetch
	if b.cfg.Transcription != "" {
		r.Transcribe = b.transcriber()
	}
}

func (set channelSet) fetch(ctx context.Context, at chat.Address, a chat.Attachment, limit int64) ([]byte, error) {
	c := set[at.Channel]
	if c == nil {
		return nil, errors.New("the channel has left the config")
	}
	data, err := c.Fetch(ctx, at, a, limit)
	if errors.Is(err, shell.ErrTooLarge) {
		err = turn.ErrTooLarge
	}
	return data, err
}

// transcriber tries the model that transcribes, and then its fallbacks.
func (b *builder) transcriber() func(context.Context, chat.File, []byte, model.Meter) (string, error) {
	names, clients := b.cfg.Transcribers(), map[string]*openai.Media{}
	for _, name := range names {
		clients[name] = openai.NewMedia(b.cfg.Models[name], b.cfg.Limits.FileBytes())
	}
	return func(ctx context.Context, f chat.File, data []byte, meter model.Meter) (text string, first error) {
		// Servers go by the name, and refuse some that are in use, such as Telegram's .oga.
		recording := openai.Upload{Name: "recording" + files.Extension(f.Type), Type: f.Type, Data: data}
		for _, name := range names {
			err := b.endpoints[name].Perform(ctx, meter, false, func() (work model.Work, err error) {
				text, work, err = clients[name].Transcribe(ctx, recording)
				return work, err
			})
			if _, failed := errors.AsType[*model.Error](err); !failed {
				return text, err
			}
			first = cmp.Or(first, err)
		}
		return "", first
	}
}

func (b *builder) media(entry *config.Tool) tools.Source {
	return media.New(b.cfg, entry, b.endpoints[entry.Media.Model])
}
