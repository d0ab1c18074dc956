// Package cardtext writes a call's arguments as an approval card shows them, and says whether they fit on one.
package cardtext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxArguments is the most characters of arguments on a card, counted as they are shown.
const MaxArguments = 32_000

// Fits reports whether a card can show the arguments whole.
func Fits(args string) bool {
	// The first test spares laying out what is plainly too long.
	return len(args) <= MaxArguments*utf8.UTFMax && utf8.RuneCountInString(Arguments(args)) <= MaxArguments
}

// Arguments returns a JSON object indented, and with no character hidden.
func Arguments(args string) string {
	var shown bytes.Buffer
	if json.Indent(&shown, []byte(args), "", "  ") != nil {
		shown.WriteString(strconv.Quote(args))
	}
	return Defuse(shown.String())
}

// Defuse writes as JSON escapes the characters that would hide text, reorder
// it, or end a code block. JSON that is defused means what it meant before.
func Defuse(text string) string {
	var b strings.Builder
	for _, r := range text {
		const blankBraille = '\u2800'
		hidden := !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if r == '\n' || r != '`' && !hidden {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
