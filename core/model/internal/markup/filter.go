// Package markup removes from a model's text what its server should have parsed out of it:
// thinking, tool calls, and the tokens of the chat template. Markdown code is left as it is.
package markup

import (
	"strings"
	"unicode"
)

// Result is a whole reply without its markup.
type Result struct {
	Text string
	// Called reports that the reply held a tool call.
	Called bool
	// UnopenedEnd, unless it is zero, is the offset of a tag that closes thinking which no tag had opened.
	UnopenedEnd int
}

// Strip filters a whole reply. A call without markup, such as bare JSON, counts only if it names one of the tools.
func Strip(text string, tools []string) Result {
	f := Filter{Tools: tools, ended: true}
	visible := f.Visible(text)
	if f.removed {
		visible = strings.TrimRightFunc(visible, unicode.IsSpace)
	}
	return Result{Text: visible, Called: f.called, UnopenedEnd: f.unopenedEndAt}
}

// Filter filters a reply as it streams. It holds back whatever may yet turn out to be markup.
type Filter struct {
	Tools []string

	// text is the reply so far, of which all before pos has been dealt with.
	text  string
	pos   int
	ended bool
	// undecided is set by any look beyond the end of text. The piece is then read again later.
	undecided bool
	// retryAt is the length that text must reach before that is worth it.
	retryAt int
	// searched is how far the end of the block at pos has been looked for.
	searched int

	visible strings.Builder
	code    codeState
	// plainUntil is the end of broken JSON that holds no call, and is not examined twice.
	plainUntil int
	// shownEnds holds the closing tags whose opening tags were shown as text.
	shownEnds map[string]bool
	// wrapperEnd is the closing tag of an element that wraps the answer.
	wrapperEnd string
	// muted reports thinking that never ends. It is read on only to find calls in it.
	muted bool
	// unclosed reports a block that was shown for lack of an end. No later one is searched for, which keeps the work linear.
	unclosed bool

	removed, thought, called bool
	unopenedEndAt            int
}

// kind says what a piece of a reply is.
type kind int

const (
	prose kind = iota
	// token is a part of the template that means nothing to a reader.
	token
	thinking
	// endlessThinking is the opening of thinking that runs to the end of the reply.
	endlessThinking
	// unopenedEnd closes thinking that the template itself opened, ahead of the reply.
	unopenedEnd
	call
)

// piece is the text from the filter's position up to end.
type piece struct {
	kind kind
	end  int
}

// Visible is given the whole reply so far, and returns the part that can be shown.
// That only grows, unless all of it turns out to have been thinking.
func (f *Filter) Visible(text string) string {
	if len(text) < len(f.text) {
		*f = Filter{Tools: f.Tools}
	}
	f.text = text
	for f.pos < len(text) && len(text) >= f.retryAt {
		f.undecided = false
		next := f.next()
		if f.undecided {
			// Waiting in proportion to what must be read again keeps the work linear.
			f.retryAt = len(text) + (len(text)-max(f.pos, f.searched))/32
			break
		}
		f.take(next)
	}
	return f.visible.String()
}

// next reads the piece at the filter's position.
func (f *Filter) next() piece {
	if found, ok := f.readFencedCall(); ok || f.undecided {
		return found
	}
	if end, isCode := f.readCode(); isCode || f.undecided {
		return piece{prose, end}
	}
	if found, ok := f.readMarkup(); ok || f.undecided {
		return found
	}
	if found, ok := f.readBareCall(); ok {
		return found
	}
	return piece{prose, f.pos + 1}
}

func (f *Filter) take(p piece) {
	text := f.text[f.pos:p.end]
	f.pos = p.end
	switch p.kind {
	case prose:
		if f.visible.Len() == 0 {
			text = strings.TrimLeft(text, " \t\r\n")
		}
		if !f.muted {
			f.visible.WriteString(text)
		}
		return
	case token:
	case thinking:
		f.thought = true
	case endlessThinking:
		f.muted = true
	case unopenedEnd:
		if f.visible.Len() > 0 {
			f.unopenedEndAt = p.end - len(text)
		}
		f.visible.Reset()
		f.thought, f.called = true, false
	case call:
		f.called = true
	}
	f.removed = true
}

// starve notes that a decision needs more text than has come.
func (f *Filter) starve() { f.undecided = f.undecided || !f.ended }

// has reports whether the text goes on with a literal at an offset.
func (f *Filter) has(at int, literal string) bool {
	rest := f.text[at:]
	if len(rest) < len(literal) && strings.HasPrefix(literal, rest) {
		f.starve()
	}
	return strings.HasPrefix(rest, literal)
}

// byteAt returns the byte at an offset, or zero beyond the end.
func (f *Filter) byteAt(at int) byte {
	if at >= len(f.text) {
		f.starve()
		return 0
	}
	return f.text[at]
}

// skip returns the offset after a run of bytes from a set.
func (f *Filter) skip(at int, set string) int {
	for strings.IndexByte(set, f.byteAt(at)) >= 0 {
		at++
	}
	return at
}

// line returns the rest of the line from an offset, up to maxTag bytes.
func (f *Filter) line(at int) string {
	rest := f.text[at:min(at+maxTag, len(f.text))]
	line, _, whole := strings.Cut(rest, "\n")
	if !whole && len(rest) < maxTag {
		f.starve()
	}
	return line
}

// atLineStart reports whether the next thing shown would begin a line.
func (f *Filter) atLineStart() bool {
	shown := f.visible.String()
	return shown == "" || shown[len(shown)-1] == '\n'
}
