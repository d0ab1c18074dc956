package document

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// decode returns text as [Document] describes it. Declared, which may be nil,
// is the encoding that the file claims, and counts only where the bytes leave doubt.
func decode(data []byte, declared encoding.Encoding) (string, error) {
	var text string
	switch order, isUTF16 := utf16Order(data); {
	case isUTF16:
		text = transcode(unicode.UTF16(order, unicode.UseBOM), data)
	case utf8.Valid(data):
		text = string(data)
	case declared != nil:
		text = transcode(declared, data)
	default:
		text = repair(data)
	}
	text = strings.TrimRight(strings.TrimLeft(text, "\ufeff"), "\x1a") // the end-of-file mark of DOS
	if isBinary(text) {
		return "", errors.New("it is not text")
	}
	return norm.NFC.String(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), nil
}

func transcode(from encoding.Encoding, data []byte) string {
	text, _ := from.NewDecoder().Bytes(data) // it replaces what it cannot decode
	return string(text)
}

// utf16Order recognises UTF-16 by its mark, or by the zero bytes that its spaces, digits and Latin letters have.
func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	}
	sample := data[:min(len(data), 1024)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	most, least := max(zeros[0], zeros[1]), min(zeros[0], zeros[1])
	return unicode.Endianness(zeros[1] > zeros[0]), len(data)%2 == 0 && most > len(sample)/20 && least <= most/10
}

// repair reads each byte that is not part of UTF-8 as Windows-1252, which
// includes Latin-1. So a file that was edited in both encodings reads well too.
func repair(data []byte) string {
	var text strings.Builder
	for len(data) > 0 {
		c, size := utf8.DecodeRune(data)
		if c == utf8.RuneError && size == 1 {
			c = charmap.Windows1252.DecodeByte(data[0])
		}
		text.WriteRune(c)
		data = data[size:]
	}
	return text.String()
}

// isBinary reports more control characters than the odd one that strays into a text.
func isBinary(text string) bool {
	controls := 0
	for i := range len(text) {
		if c := text[i]; c < ' ' && c != 0x1b && (c < '\t' || c > '\r') {
			controls++
		}
	}
	return controls*50 > len(text)
}
