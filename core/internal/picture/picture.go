// Package picture makes a smaller copy of an image.
package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode

	"github.com/spool-bot/spool/core/internal/convert"
)

// A copy has at most MaxBytes, and at most MaxSide pixels on each side.
const (
	MaxBytes = 3_750_000
	MaxSide  = 2048
)

// ErrDamaged reports an image that cannot be decoded.
var ErrDamaged = errors.New("it is a damaged image")

// Shrinker turns a PNG, JPEG or GIF into an upright JPEG within the limits.
var Shrinker = &convert.Converter{Flag: "--convert-image", Work: shrink}

func shrink(in convert.Input) (convert.Output, error) {
	decoded, _, err := image.Decode(bytes.NewReader(in.Data))
	whole, ok := decoded.(image.RGBA64Image)
	if err != nil || !ok {
		return convert.Output{}, ErrDamaged
	}
	side := max(whole.Bounds().Dx(), whole.Bounds().Dy(), 1)
	for factor := (side + MaxSide - 1) / MaxSide; ; factor++ {
		var small bytes.Buffer
		if err := jpeg.Encode(&small, reduce(whole, factor, orientation(in.Data)), &jpeg.Options{Quality: 85}); err != nil {
			return convert.Output{}, ErrDamaged
		}
		if small.Len() <= MaxBytes {
			return convert.Output{Content: small.String()}, nil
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
