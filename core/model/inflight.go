package model

import (
	"context"

	"github.com/spool-bot/spool/core/model/internal/upload"
	"github.com/spool-bot/spool/internal/fair"
)

// imagesInFlight bounds the bytes of the images that one model is being sent.
const imagesInFlight = 64 << 20

// promptImages implements [upload.Images].
type promptImages struct {
	messages []Message
	source   Images
	pool     *fair.Semaphore
	size     int64

	loaded bool
	// release gives back what the latest load took from the pool.
	release func()
}

// loadImages gives a prompt's images their bytes, and returns the context to send it with. The bytes
// count as in flight until they are sent or, if the provider does not tell, until release is called.
func (c *call) loadImages(ctx context.Context, messages []Message) (sending context.Context, release func(), err error) {
	images := &promptImages{messages: messages, source: c.req.Images, pool: c.imageBytes, release: func() {}}
	for _, m := range messages {
		for _, image := range m.Images {
			images.size = min(images.size+max(image.Size, 1), imagesInFlight)
		}
	}
	if images.size == 0 {
		return ctx, images.release, nil
	}
	if err := images.Load(ctx); err != nil {
		return nil, nil, err
	}
	return upload.With(ctx, images), func() { images.release() }, nil
}

func (p *promptImages) Load(ctx context.Context) error {
	if p.loaded {
		return nil
	}
	p.release()
	release, err := p.pool.Acquire(ctx, p.size)
	if err != nil {
		return err
	}
	for i, m := range p.messages {
		p.messages[i].Images = nil // The old slice may be the caller's.
		for _, image := range m.Images {
			image.Type, image.Data, err = p.source.Image(ctx, image.Key)
			switch {
			case err != nil:
				release()
				return err
			case len(image.Data) == 0:
				p.messages[i].Text += unseen(image, "it is no longer available")
			default:
				p.messages[i].Images = append(p.messages[i].Images, image)
			}
		}
	}
	p.loaded, p.release = true, release
	return nil
}

func (p *promptImages) Unload() (sent func()) {
	for _, m := range p.messages {
		for i := range m.Images {
			m.Images[i].Data = nil
		}
	}
	p.loaded = false
	return p.release
}
