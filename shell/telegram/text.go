package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/spool-bot/spool/channels/telegram"
)

// parsedText is a message's text, taken apart.
type parsedText struct {
	// text is Markdown, less the command and the mentions of the bot.
	text      string
	command   string
	mentioned bool
	otherBot  bool // the command names another bot
}

// splice replaces the UTF-16 units from start to end.
type splice struct {
	start, end int
	with       string
}

// parse reads a text with its entities, which Telegram lists outermost first.
func parse(text string, entities []telegram.Entity, me telegram.User) parsedText {
	if len(entities) == 0 {
		return parsedText{text: strings.TrimSpace(text)}
	}
	var (
		w             parsedText
		units         = utf16.Encode([]rune(text))
		opens, closes []splice
		cuts          []splice
	)
	for _, e := range entities {
		if e.Offset < 0 || e.Length <= 0 || e.Length > len(units)-e.Offset {
			continue
		}
		start, end := e.Offset, e.Offset+e.Length
		switch {
		case e.Type == "bot_command" && start == 0:
			name, bot, addressed := strings.Cut(decode(units[1:end]), "@")
			w.command = strings.ToLower(name)
			w.otherBot = addressed && !strings.EqualFold(bot, me.Username)
			w.mentioned = w.mentioned || addressed
			cuts = append(cuts, splice{start, end, ""})
		case e.Type == "mention" && strings.EqualFold(decode(units[start+1:end]), me.Username),
			e.Type == "text_mention" && e.User != nil && e.User.ID == me.ID:
			w.mentioned = true
			cuts = append(cuts, splice{start, pastMention(units, start, end), ""})
		default:
			if before, after := marks(e); before != "" {
				opens, closes = append(opens, splice{start, start, before}), append(closes, splice{end, end, after})
			}
		}
	}
	slices.Reverse(closes)
	w.text = strings.TrimSpace(apply(units, slices.Concat(closes, opens, cuts)))
	return w
}

// pastMention returns where the text goes on after a mention, so that removing it leaves no gap or stray comma.
func pastMention(units []uint16, start, end int) int {
	if start == 0 && end+1 < len(units) && (units[end] == ',' || units[end] == ':') && units[end+1] == ' ' {
		end++
	}
	if end < len(units) && units[end] == ' ' {
		end++
	}
	return end
}

// marks returns the Markdown that Telegram's apps turn into an entity.
func marks(e telegram.Entity) (before, after string) {
	switch e.Type {
	case "bold":
		return "**", "**"
	case "italic":
		return "_", "_"
	case "strikethrough":
		return "~~", "~~"
	case "code":
		return "`", "`"
	case "pre":
		return "```" + e.Language + "\n", "\n```"
	case "text_link":
		return "[", "](" + e.URL + ")"
	}
	return "", ""
}

// apply makes the splices. Those that start together keep their order.
func apply(units []uint16, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	done := 0
	for _, s := range splices {
		if s.start > done {
			b.WriteString(decode(units[done:s.start]))
		}
		b.WriteString(s.with)
		done = max(done, s.end)
	}
	b.WriteString(decode(units[done:]))
	return b.String()
}

func decode(units []uint16) string { return string(utf16.Decode(units)) }

// width counts UTF-16 units.
func width(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// shorten cuts s, on a whole character, to at most limit UTF-16 units.
func shorten(s string, limit int) string {
	if width(s) <= limit {
		return s
	}
	for i, r := range s {
		limit -= utf16.RuneLen(r)
		if limit < 1 {
			return s[:i] + "…"
		}
	}
	return s
}
