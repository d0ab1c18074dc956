package files

import (
	"bytes"
	"context"
	"fmt"
	"image"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/internal/convert"
	"github.com/spool-bot/spool/core/internal/picture"
)

const (
	// MaxPicture is the most bytes that a model is shown of one image. In base64 they stay within Anthropic's 5 MB.
	MaxPicture = picture.MaxBytes
	// An image over maxSide pixels, or over smallPicture bytes, is shown as a smaller copy. Providers would shrink it anyway.
	maxSide      = picture.MaxSide
	smallPicture = 1 << 20
	// maxPixels is above what a phone takes.
	maxPixels = 64 << 20
)

// ViewKey returns the key under which the smaller copy of an image is kept.
func ViewKey(key string) string { return key + ".view" }

// Shrink returns a smaller JPEG of a picture, or nil if a model can be shown the
// picture as it is. An error is as for [Decoder.Text].
func (d *Decoder) Shrink(ctx context.Context, f chat.File, data []byte) ([]byte, error) {
	if f.Type == "image/webp" {
		if len(data) > MaxPicture {
			return nil, fmt.Errorf("it is a WebP image of more than %d bytes", MaxPicture)
		}
		return nil, nil
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	pixels, side := int64(size.Width)*int64(size.Height), max(size.Width, size.Height)
	switch {
	case err != nil || pixels <= 0:
		return nil, picture.ErrDamaged
	case pixels > maxPixels:
		return nil, fmt.Errorf("it has more than %d megapixels", maxPixels>>20)
	case side <= maxSide && len(data) <= smallPicture && f.Type != "image/gif": // Not all providers take a GIF that moves.
		return nil, nil
	}
	small, err := picture.Shrinker.RunAnywhere(ctx, convert.Input{Data: data})
	if err != nil {
		return nil, err
	}
	return []byte(small.Content), nil
}
