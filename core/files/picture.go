package files

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode

	"github.com/spool-bot/spool/core/chat"
)

const (
	// MaxPicture is the most bytes that a model is shown of one image. In base64 they stay within Anthropic's 5 MB.
	MaxPicture = 3_750_000
	// An image over maxSide pixels, or over smallPicture bytes, is shown as a smaller copy. Providers would shrink it anyway.
	maxSide      = 2048
	smallPicture = 1 << 20
	// maxPixels is above what a phone takes. It bounds the memory that decoding takes.
	maxPixels = 64 << 20
)

var errDamaged = errors.New("it is a damaged image")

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
		return nil, errDamaged
	case pixels > maxPixels:
		return nil, fmt.Errorf("it has more than %d megapixels", maxPixels>>20)
	case side <= maxSide && len(data) <= smallPicture && f.Type != "image/gif": // Not all providers take a GIF that moves.
		return nil, nil
	}
	d.picture.Lock()
	defer d.picture.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	whole, ok := decoded.(image.RGBA64Image)
	if err != nil || !ok {
		return nil, errDamaged
	}
	for factor := (side + maxSide - 1) / maxSide; ; factor++ {
		var small bytes.Buffer
		if err := jpeg.Encode(&small, reduce(whole, factor, orientation(data)), &jpeg.Options{Quality: 85}); err != nil {
			return nil, errDamaged
		} else if small.Len() <= MaxPicture {
			return small.Bytes(), nil
		}
	}
}

// reduce averages squares of pixels over white, and turns the result upright by its Exif orientation.
func reduce(src image.RGBA64Image, factor, orientation int) image.Image {
	bounds := src.Bounds()
	w, h := (bounds.Dx()+factor-1)/factor, (bounds.Dy()+factor-1)/factor
	size := image.Rect(0, 0, w, h)
	if orientation >= 5 {
		size = image.Rect(0, 0, h, w)
	}
	dst := image.NewRGBA(size)
	for y := range h {
		for x := range w {
			to := [...]image.Point{1: {x, y}, {w - 1 - x, y}, {w - 1 - x, h - 1 - y}, {x, h - 1 - y}, {y, x}, {h - 1 - y, x}, {h - 1 - y, w - 1 - x}, {y, w - 1 - x}}[orientation]
			square := image.Rect(x*factor, y*factor, (x+1)*factor, (y+1)*factor).Add(bounds.Min).Intersect(bounds)
			dst.SetRGBA(to.X, to.Y, average(src, square))
		}
	}
	return dst
}

func average(src image.RGBA64Image, square image.Rectangle) color.RGBA {
	var r, g, b int64
	for y := square.Min.Y; y < square.Max.Y; y++ {
		for x := square.Min.X; x < square.Max.X; x++ {
			c := src.RGBA64At(x, y)
			white := 0xffff - int64(c.A)
			r, g, b = r+int64(c.R)+white, g+int64(c.G)+white, b+int64(c.B)+white
		}
	}
	n := int64(square.Dx()*square.Dy()) << 8
	return color.RGBA{R: uint8(r / n), G: uint8(g / n), B: uint8(b / n), A: 0xff} //nolint:gosec // The mean of 16-bit values, over 256.
}

// orientation returns how a camera was held, from 1 to 8, as the Exif data at the start of a JPEG says.
func orientation(data []byte) int {
	const tag, entrySize = 0x0112, 12
	_, tiff, found := bytes.Cut(data[:min(len(data), 1<<16)], []byte("Exif\x00\x00"))
	if !found || len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	for n, entry := order.Uint16(directory), directory[2:]; n > 0 && len(entry) >= entrySize; n, entry = n-1, entry[entrySize:] {
		if value := int(order.Uint16(entry[8:])); order.Uint16(entry) == tag && value >= 1 && value <= 8 {
			return value
		}
	}
	return 1
}
