package pdftext

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

const maxCode = 0xffff

// font says what each code of a string stands for, and how wide it is.
type font struct {
	// codeBytes is 1, or 2 for a composite font.
	codeBytes int
	texts     map[int]string
	// unicode reports that a code that texts lacks is its own character.
	unicode bool
	// widths and otherWidth are in units of the font size.
	widths     map[int]float64
	otherWidth float64
	// em is the height of a line's letters in units of the font size.
	em float64
}

func newFont(v pdf.Value) *font {
	f := &font{codeBytes: 1, texts: map[int]string{}, widths: map[int]float64{}, em: 1}
	if v.Key("Subtype").Name() == "Type0" {
		f.readComposite(v)
	} else {
		f.readEncoding(v)
		f.readWidths(v)
	}
	for operator, args := range operations(content(v.Key("ToUnicode"))) {
		switch operator {
		case "endbfchar":
			for ; len(args) >= 2; args = args[2:] {
				f.set(code(args[0].text), fromUTF16(args[1].text, 0))
			}
		case "endbfrange":
			for len(args) >= 3 {
				args = f.readRange(args)
			}
		}
	}
	return f
}

func (f *font) text(code int) string {
	if text, known := f.texts[code]; known || !f.unicode {
		return text
	}
	return string(rune(code)) //nolint:gosec // at most maxCode
}

func (f *font) width(code int) float64 { return cmp.Or(f.widths[code], f.otherWidth) }

// set takes ligatures apart, so that a search finds their letters.
func (f *font) set(code int, text string) {
	if strings.ContainsAny(text, "ﬀﬁﬂﬃﬄﬅﬆ") {
		text = norm.NFKC.String(text)
	}
	f.texts[code] = strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c):
			return ' '
		case unicode.IsControl(c), c == unicode.ReplacementChar:
			return -1
		}
		return c
	}, text)
}

// readRange reads the first range of a character map, and returns the operands after it.
func (f *font) readRange(args []operand) []operand {
	first, last, target := code(args[0].text), code(args[1].text), args[2]
	args = args[3:]
	if target.kind != kindOpen {
		for c := first; c <= last; c++ {
			f.set(c, fromUTF16(target.text, c-first))
		}
		return args
	}
	for i, item := range args {
		if item.kind == kindClose {
			return args[i+1:]
		}
		f.set(first+i, fromUTF16(item.text, 0))
	}
	return nil
}

func (f *font) readEncoding(v pdf.Value) {
	encoder := (&pdf.Font{V: v}).Encoder
	if v.Key("Encoding").IsNull() {
		encoder = new(pdf.Font).Encoder // With no encoding it would parse ToUnicode, and may panic at it.
	}
	decoder, name := encoder(), v.Key("BaseFont").Name()
	symbols := strings.Contains(name, "CMSY") || strings.Contains(name, "CMMI") || strings.Contains(name, "CMEX")
	for c := range 256 {
		raw := string([]byte{byte(c)})
		text := decoder.Decode(raw)
		switch known := text != raw && text != string(rune(c)) && text != "\ufffd"; {
		case known:
		case c >= 11 && c <= 15 && !symbols: // where TeX's text fonts have their ligatures
			text = string('ﬀ' + rune(c-11))
		default:
			text = string(charmap.Windows1252.DecodeByte(byte(c)))
		}
		f.set(c, text)
	}
}

func (f *font) readWidths(v pdf.Value) {
	first, widths := int(v.Key("FirstChar").Int64()), v.Key("Widths")
	if widths.Len() == 0 {
		f.guessWidths(v.Key("BaseFont").Name())
		return
	}
	unit, widest := cmp.Or(v.Key("FontMatrix").Index(0).Float64(), 0.001), 0.0
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64() * unit
		widest = max(widest, f.widths[first+i])
	}
	if v.Key("Subtype").Name() == "Type3" { // Its units are its own.
		f.em = cmp.Or(widest, 1)
	}
}

// guessWidths serves the standard fonts, which state none. It need only tell a gap between words from none.
func (f *font) guessWidths(name string) {
	f.otherWidth = 0.6
	if strings.Contains(name, "Courier") {
		return
	}
	f.otherWidth = 0.52
	for width, letters := range map[float64]string{0.28: " !'(),-./:;I[]fijlrt", 0.68: "ABCDEFGHKNOPQRSTUVXYZw", 0.85: "%@MWm"} {
		for _, c := range letters {
			f.widths[int(c)] = width
		}
	}
}

func (f *font) readComposite(v pdf.Value) {
	encoding, glyphs := v.Key("Encoding").Name(), v.Key("DescendantFonts").Index(0)
	f.codeBytes, f.otherWidth = 2, cmp.Or(glyphs.Key("DW").Float64(), 1000)/1000
	f.unicode = strings.Contains(encoding, "UCS2") || strings.Contains(encoding, "UTF16")
	// An entry is a first code and a list of widths, or two codes and the width of all between.
	for entries, i := glyphs.Key("W"), 0; i < entries.Len(); i += 2 {
		first, next := int(entries.Index(i).Int64()), entries.Index(i+1)
		for j := range next.Len() {
			f.widths[first+j] = next.Index(j).Float64() / 1000
		}
		if next.Kind() != pdf.Array {
			width := entries.Index(i+2).Float64() / 1000
			for c := max(first, 0); c <= min(int(next.Int64()), maxCode); c++ {
				f.widths[c] = width
			}
			i++
		}
	}
}

func code(raw string) (n int) {
	for i := range len(raw) {
		n = (n<<8 | int(raw[i])) & maxCode
	}
	return n
}

// fromUTF16 decodes the target of a character map, with an offset added to its last unit.
func fromUTF16(raw string, offset int) string {
	var units []uint16
	for raw != "" {
		size := min(2, len(raw))
		unit := code(raw[:size])
		raw = raw[size:]
		if raw == "" {
			unit += offset
		}
		units = append(units, uint16(unit&maxCode))
	}
	return string(utf16.Decode(units))
}
