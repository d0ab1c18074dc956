package markdown

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The readers in this file stand for the platforms. Each returns what a person would see of some markup,
// or why the markup is wrong. They share no code with the renderers.

var (
	dialects  = map[string]Dialect{"slack": Slack, "discord": Discord, "telegram": Telegram, "terminal": Terminal}
	invisible = strings.NewReplacer("\u200b", "", "\u00ad", "")
)

func units(s string) int { return len(utf16.Encode([]rune(s))) }

func read(markup string, d Dialect) (string, error) {
	switch d {
	case Slack:
		return readFenced(markup, readSlack)
	case Discord:
		return readFenced(markup, readDiscord)
	case Telegram:
		return readTelegram(markup)
	}
	return markup, nil
}

// size measures markup as its platform does, and returns the limit too.
func size(markup string, d Dialect) (n, limit int) {
	switch d {
	case Slack:
		return len(markup), 3000
	case Discord:
		return units(markup), 1900
	case Telegram:
		seen, _ := readTelegram(markup)
		return units(seen), 4096
	}
	return 0, 0
}

var fence = regexp.MustCompile("^```[\\w+#.-]*$")

func readFenced(markup string, readLine func(line string, code bool) (string, error)) (string, error) {
	var seen []string
	code := false
	for line := range strings.SplitSeq(markup, "\n") {
		if line == "```" || !code && fence.MatchString(line) {
			code = !code
			continue
		}
		if strings.Contains(line, "```") {
			return "", fmt.Errorf("a fence inside %q", line)
		}
		text, err := readLine(line, code)
		if err != nil {
			return "", fmt.Errorf("%w in %q", err, line)
		}
		seen = append(seen, text)
	}
	if code {
		return "", errors.New("a fence is left open")
	}
	return invisible.Replace(strings.Join(seen, "\n")), nil
}

var (
	slackLink  = regexp.MustCompile(`<(https?://[^<>|\s]+)(?:\|([^<>]+))?>`)
	noEntities = strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "")
)

// readSlack leaves the marks of styles in.
func readSlack(line string, code bool) (string, error) {
	quote := ""
	if !code {
		if rest, ok := strings.CutPrefix(line, "> "); ok {
			quote, line = "> ", rest
		}
		line = slackLink.ReplaceAllStringFunc(line, func(link string) string {
			match := slackLink.FindStringSubmatch(link)
			if match[2] == "" || strings.Contains(match[2], "|") && strings.HasPrefix(match[2], "http") {
				return max(match[1], match[2])
			}
			return match[2]
		})
	}
	if strings.ContainsAny(noEntities.Replace(line), "&<>") {
		return "", errors.New("an unescaped control character")
	}
	return quote + html.UnescapeString(line), nil
}

var discordToken = regexp.MustCompile("^(?:" + strings.Join([]string{
	`\\([[:punct:]])`,
	"`` (.+?) ``", "`([^`]+)`",
	`<(https?://[^\s>]+)>`,
	`\[([^\[\]\\]+)\]\((?:<https?://[^\s>]+>|https?://[^\s()]+)\)`,
	`(https?://[\pL\pN](?:[^\s\pZ<]*[^\s\pZ<.,:;"')\]])?)`,
}, "|") + ")")

func readDiscord(line string, code bool) (string, error) {
	if code {
		return line, nil
	}
	var seen strings.Builder
	stars, strikes := 0, 0
	for line != "" {
		if match := discordToken.FindStringSubmatch(line); match != nil {
			seen.WriteString(strings.Join(match[1:], ""))
			line = line[len(match[0]):]
			continue
		}
		_, n := utf8.DecodeRuneInString(line)
		switch {
		case line[0] == '*':
			stars++
		case strings.HasPrefix(line, "~~"):
			strikes, n = strikes+1, 2
		case line[0] == '`', line[0] == '\\', strings.HasPrefix(line, "||"), strings.HasPrefix(line, "__"), strings.HasPrefix(line, "<@"):
			return "", fmt.Errorf("live markup at %q", line)
		default:
			seen.WriteString(line[:n])
		}
		line = line[n:]
	}
	if stars%2+strikes%2 > 0 {
		return "", errors.New("a style is left open")
	}
	return seen.String(), nil
}

var telegramTag = regexp.MustCompile(`^<(?:/(\w+)|(b|i|s|code|pre|blockquote)|(a) href="https?://[^"<>\s]+"|(code) class="language-[^"<>&]+")>`)

func readTelegram(markup string) (string, error) {
	var seen strings.Builder
	var open []string
	entities := 0
	for {
		text, _, more := strings.Cut(markup, "<")
		if strings.ContainsAny(noEntities.Replace(text), "&>") {
			return "", fmt.Errorf("an unescaped character in %q", text)
		}
		seen.WriteString(html.UnescapeString(text))
		if !more {
			break
		}
		tag := telegramTag.FindStringSubmatch(markup[len(text):])
		if tag == nil {
			return "", fmt.Errorf("an unknown tag at %q", markup[len(text):])
		}
		markup = markup[len(text)+len(tag[0]):]
		switch name := strings.Join(tag[2:], ""); {
		case tag[1] != "" && len(open) > 0 && open[len(open)-1] == tag[1]:
			open = open[:len(open)-1]
		case tag[4] != "" && slices.Equal(open, []string{"pre"}):
			open = append(open, name)
		case name != "" && mayNest(name, open):
			open, entities = append(open, name), entities+1
		default:
			return "", fmt.Errorf("%s inside %v", tag[0], open)
		}
	}
	if len(open) > 0 || entities > 100 {
		return "", fmt.Errorf("%d entities, with %v left open", entities, open)
	}
	return seen.String(), nil
}

func mayNest(name string, open []string) bool {
	return !slices.ContainsFunc(open, func(outer string) bool {
		return outer == name || outer == "code" || outer == "pre" || name == "pre" || name == "blockquote" ||
			name == "code" && outer != "blockquote"
	})
}
