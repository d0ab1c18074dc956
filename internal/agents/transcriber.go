package agents

import (
	"cmp"
	"context"
	"errors"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/files"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/kind"
)

// Transcriber tries the model that transcribes, and then its fallbacks. It is nil if there is none.
func (b *Builder) Transcriber() func(context.Context, chat.File, []byte, model.Meter) (string, error) {
	if b.Config.Transcription == "" {
		return nil
	}
	names, clients := b.Config.Transcribers(), map[string]kind.Media{}
	endpoints := map[string]*model.Endpoint{}
	for _, name := range names {
		clients[name], endpoints[name] = b.mediaClient(name), b.endpoint(name)
	}
	return func(ctx context.Context, f chat.File, data []byte, meter model.Meter) (text string, first error) {
		// Servers go by the name, and refuse some that are in use, such as Telegram's .oga.
		recording := openai.Upload{Name: "recording" + files.Extension(f.Type), Type: f.Type, Data: data}
		for _, name := range names {
			err := endpoints[name].Perform(ctx, meter, false, func() (work model.Work, err error) {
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
