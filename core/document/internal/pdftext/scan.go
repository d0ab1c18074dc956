package pdftext

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strconv"
	"strings"
)

// operand is a number, a string or a name. Arrays and dictionaries are
// flattened into their items, but for a mark where an array opens or closes.
type operand struct {
	kind   kind
	number float64
	text   string
}

type kind int

const (
	kindNumber kind = iota
	kindString
	kindName
	kindOpen
	kindClose
)

const (
	spaces     = "\x00\t\n\f\r "
	delimiters = spaces + "()<>[]{}/%"
)

// operations yields each operator of a page's content or of a character map,
// with the operands before it. They are valid until the next.
func operations(data []byte) iter.Seq2[string, []operand] {
	return func(yield func(string, []operand) bool) {
		s := scanner{rest: data}
		for len(s.rest) > 0 {
			if operator := s.step(); operator != "" {
				if !yield(operator, s.operands) {
					return
				}
				s.operands = s.operands[:0]
			}
		}
	}
}

type scanner struct {
	rest     []byte
	operands []operand
}

// step consumes at least one byte, and returns the operator that it has read, if any.
func (s *scanner) step() (operator string) {
	c := s.rest[0]
	if strings.IndexByte(delimiters, c) < 0 {
		return s.word()
	}
	s.rest = s.rest[1:]
	switch c {
	case '%':
		s.until("\r\n")
	case '/':
		s.push(kindName, unescapeName(s.until(delimiters)))
	case '(':
		s.push(kindString, s.literal())
	case '[':
		s.push(kindOpen, "")
	case ']':
		s.push(kindClose, "")
	case '<':
		var dictionary bool
		s.rest, dictionary = bytes.CutPrefix(s.rest, []byte("<"))
		if !dictionary {
			digits := strings.Join(strings.Fields(s.until(">")), "")
			raw, _ := hex.DecodeString(digits + "0"[:len(digits)%2]) // It returns what precedes a mistake.
			s.push(kindString, string(raw))
		}
	}
	return ""
}

func (s *scanner) push(k kind, text string) {
	s.operands = append(s.operands, operand{kind: k, text: text})
}

func (s *scanner) until(stops string) string {
	end := 0
	for end < len(s.rest) && strings.IndexByte(stops, s.rest[end]) < 0 {
		end++
	}
	text := string(s.rest[:end])
	s.rest = s.rest[end:]
	return text
}

func (s *scanner) word() (operator string) {
	word := s.until(delimiters)
	if strings.IndexByte("+-.0123456789", word[0]) >= 0 {
		number, _ := strconv.ParseFloat(word, 64) // Viewers too take a malformed one for zero.
		s.operands = append(s.operands, operand{number: number})
		return ""
	}
	if word == "ID" {
		s.skipImage()
	}
	return word
}

// skipImage passes the bytes of an inline image, whose length is not stated. They end at an EI that plain text follows.
func (s *scanner) skipImage() {
	for len(s.rest) > 0 {
		_, s.rest, _ = bytes.Cut(s.rest, []byte("EI"))
		next := s.rest[:min(len(s.rest), 10)]
		binary := bytes.ContainsFunc(next, func(c rune) bool { return c > '~' || c < '\t' })
		if len(next) > 0 && next[0] <= ' ' && !binary {
			return
		}
	}
}

// literal reads a string up to the parenthesis that closes it.
func (s *scanner) literal() string {
	var text []byte
	for depth := 1; len(s.rest) > 0; {
		c := s.rest[0]
		s.rest = s.rest[1:]
		switch c {
		case '\\':
			text = s.appendEscape(text)
			continue
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return string(text)
			}
		}
		text = append(text, c)
	}
	return string(text)
}

func (s *scanner) appendEscape(text []byte) []byte {
	var code byte
	digits := 0
	for ; digits < min(3, len(s.rest)) && s.rest[digits] >= '0' && s.rest[digits] <= '7'; digits++ {
		code = code<<3 | (s.rest[digits] - '0')
	}
	s.rest = s.rest[digits:]
	if digits > 0 || len(s.rest) == 0 {
		return append(text, code)
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	switch i := strings.IndexByte("nrtbf", c); {
	case i >= 0:
		return append(text, "\n\r\t\b\f"[i])
	case c == '\r':
		s.rest = bytes.TrimPrefix(s.rest, []byte("\n"))
	case c != '\n':
		return append(text, c)
	}
	return text
}

func unescapeName(name string) string {
	before, after, _ := strings.Cut(name, "#")
	if len(after) >= 2 {
		if c, err := hex.DecodeString(after[:2]); err == nil {
			return before + string(c) + unescapeName(after[2:])
		}
	}
	return name
}
