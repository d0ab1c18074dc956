package markdown

import (
	"regexp"
	"strings"
	"unicode"
)

func discordMarkup(lines []line) (string, bool) {
	return layout{quoteLine: "> ", prose: discordProse, listing: fenced}.render(lines), true
}

// discordBlock matches the start of a line that Discord would take for a heading, subtext, a quote or a list item.
// The character to escape is in the group.
var discordBlock = regexp.MustCompile(`^\s*(?:(#)#{0,2}(?:\s|$)|(-)#?\s|(>)|(\+)\s|\d+(\.)\s)`)

func discordProse(b *strings.Builder, l line) {
	spans := linkURLs(l.spans)
	for i, s := range spans {
		// Code has no escapes: no delimiter can hold two backticks, and a mark in it would end the style around it.
		spans[i].code = s.code && !strings.Contains(s.text, "``")
		if spans[i].code && strings.ContainsAny(s.text, `*~\`) || s.isLink() && (strings.Contains(s.url, "~~") || strings.Contains(s.url, "*")) {
			spans[i].style = 0
		}
	}

	var out strings.Builder
	url := "" // a bare URL, held back until it is known what follows
	wasCode := false
	for s, c := range restyle(spans) {
		var next strings.Builder
		for _, st := range c.close {
			next.WriteString(st.pick("**", "*", "~~"))
		}
		if len(c.close) > 0 && len(c.open) > 0 || wasCode && s.code {
			next.WriteString(zeroWidthSpace)
		}
		for _, st := range c.open {
			next.WriteString(st.pick("**", "*", "~~"))
		}
		bare := s.isLink() && s.text == s.url
		if !bare {
			next.WriteString(discordSpan(s))
		}
		if url != "" && (bare || !endsURL(next.String())) {
			url = "<" + url + ">"
		}
		out.WriteString(url)
		out.WriteString(next.String())
		if url, wasCode = "", s.code; bare {
			url = s.url
		}
	}

	text := out.String()
	if match := discordBlock.FindStringSubmatchIndex(text); match != nil {
		for i := 2; i < len(match); i += 2 {
			if match[i] >= 0 {
				text = text[:match[i]] + `\` + text[match[i]:]
			}
		}
	}
	b.WriteString(text)
}

// endsURL reports whether Discord would end a bare URL before markup. It reads on to the next space,
// and gives back only trailing punctuation.
func endsURL(markup string) bool {
	rest := strings.TrimLeft(markup, `.,:;"')]`)
	return rest == "" || unicode.IsSpace(firstRune(rest))
}

func discordSpan(s span) string {
	if s.code {
		if strings.Contains(s.text, "`") {
			return "`` " + s.text + " ``"
		}
		return "`" + s.text + "`"
	}
	text := discordEscape(s.text)
	switch {
	case !s.isLink():
		return text
	case text != s.text || strings.Contains(text, "]") || strings.Contains(text, "://"):
		return text + " (<" + s.url + ">)" // Discord masks no link with such a label
	case strings.ContainsAny(s.url, "()"):
		return "[" + text + "](<" + s.url + ">)"
	}
	return "[" + text + "](" + s.url + ")"
}

// discordTag matches the start of a mention, an emoji, a timestamp, a command or a link in angle brackets.
var discordTag = regexp.MustCompile(`^<(?:[@#/]|\w{0,32}:)`)

// discordEscape escapes what could be inline markup. It assumes the worst of what surrounds text.
func discordEscape(text string) string {
	var b strings.Builder
	for i := range len(text) {
		c, edge, escape := text[i], i == 0 || i == len(text)-1, false
		switch c {
		case '\\', '*', '`', '[':
			escape = true
		case '_':
			escape = edge || !isAlphanumeric(text[i-1]) || !isAlphanumeric(text[i+1])
		case '~', '|':
			escape = edge || text[i-1] == c || text[i+1] == c
		case '<':
			escape = i == len(text)-1 || discordTag.MatchString(text[i:min(i+40, len(text))])
		}
		if escape {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

func isAlphanumeric(c byte) bool { return c <= unicode.MaxASCII && isWord(rune(c)) }
