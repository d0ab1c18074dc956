package markdown

import (
	"strings"
	"unicode"
)

// softHyphen is invisible, and is no word boundary for Slack, so a mark beside it neither opens nor closes a style.
// A zero-width space is a boundary, and does the opposite.
const softHyphen = "\u00ad"

func slackMarkup(lines []line) (string, bool) {
	return layout{
		quoteLine: "> ",
		prose:     slackProse,
		// Slack would show a language as the first line of the code.
		listing: func(b *strings.Builder, _, content string) { fenced(b, "", angles.Replace(content)) },
	}.render(lines), true
}

func slackProse(b *strings.Builder, l line) {
	spans := linkURLs(l.spans)
	for i, s := range spans {
		// Nothing can hold a backtick inside code, and a mark in code or a link could end the style around it.
		spans[i].code = s.code && !strings.Contains(s.text, "`")
	}
	live := liveMarks(spans)
	if len(spans) > 0 && strings.HasPrefix(strings.TrimSpace(spans[0].text), ">") && spans[0].look == (look{}) {
		b.WriteString(softHyphen) // even escaped, it would start a quote
	}

	last := "" // the text before
	wasCode := false
	for s, c := range restyle(spans) {
		closes, opens := wasCode || len(c.close) > 0, s.code || len(c.open) > 0
		for _, st := range c.close {
			b.WriteString(st.pick("*", "_", "~"))
		}
		if closes && (opens || !isSlackBoundary(s.text, firstRune)) || opens && !isSlackBoundary(last, lastRune) {
			b.WriteString(zeroWidthSpace)
		}
		for _, st := range c.open {
			b.WriteString(st.pick("*", "_", "~"))
		}
		switch {
		case s.code:
			b.WriteString("`" + angles.Replace(s.text) + "`")
		case s.isLink() && s.text == s.url:
			b.WriteString("<" + angles.Replace(s.url) + ">")
		case s.isLink():
			b.WriteString("<" + angles.Replace(s.url) + "|" + angles.Replace(defuse(s.text, live)) + ">")
		default:
			b.WriteString(angles.Replace(defuse(s.text, live)))
		}
		last, wasCode = s.text, s.code
	}
}

// isSlackBoundary reports whether a mark works beside the given edge of text.
func isSlackBoundary(text string, edge func(string) rune) bool {
	return text == "" || unicode.IsSpace(edge(text)) || strings.ContainsRune(`.,:;!?-()"`, edge(text))
}

// liveMarks returns the marks whose literal uses in a line could pair up: with each other, or with a real one.
func liveMarks(spans []span) string {
	var live string
	for _, st := range [...]style{bold, italic, strike, 0} {
		mark := "`"
		if st != 0 {
			mark = st.pick("*", "_", "~")
		}
		if pairsUp(spans, mark[0], st) {
			live += mark
		}
	}
	return live
}

// pairsUp is liveMarks for the mark of one style, or with no style, of code.
func pairsUp(spans []span, mark byte, st style) bool {
	opened, filled := false, false
	for _, s := range spans {
		if s.style&st != 0 || s.code && st == 0 {
			return true
		}
		for i := range len(s.text) {
			if s.text[i] != mark {
				filled = opened
				continue
			}
			opens, closes := flanks(s.text, i)
			if filled && closes || strings.HasPrefix(s.text[i:], "```") {
				return true
			}
			opened = opened || opens
		}
	}
	return false
}

// flanks reports whether the mark at text[i] could open a style, and whether it could close one.
func flanks(text string, i int) (opens, closes bool) {
	if text[i] == '`' {
		return true, true
	}
	before, after := lastRune(text[:i]), firstRune(text[i+1:])
	return !isWord(before) && !unicode.IsSpace(after), !isWord(after) && !unicode.IsSpace(before)
}

// defuse keeps the given marks in text from opening or closing a style. Mrkdwn has no escape that would.
func defuse(text, marks string) string {
	if !strings.ContainsAny(text, marks) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		var opens, closes bool
		if strings.IndexByte(marks, text[i]) >= 0 {
			opens, closes = flanks(text, i)
		}
		if opens {
			b.WriteString(softHyphen)
		}
		if b.WriteByte(text[i]); closes {
			b.WriteString(softHyphen)
		}
	}
	return b.String()
}
