package chat_test

import (
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/spool-bot/spool/core/chat"
)

func TestLiteralIsNeverMarkup(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	pieces := rapid.SampledFrom([]string{
		"a", "é", "1", " b", `\`, "`", "```", "*", "**", "_", "~~", "[x](y)", "![x](y)", "[x]: y", "<b>", "<@U1>", "&amp;", "&#35;",
		"# h", "> q", "- i", "+ i", "1. i", "1) i", "\n===", "\n---", "\n|a|\n|-|", "\nc", "https://a.example", "www.a.example", "a@b.example",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace(strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), ""))
		var out strings.Builder
		if err := markdown.Convert([]byte(chat.Literal(text)), &out); err != nil {
			t.Fatal(err)
		}
		inner := strings.TrimSuffix(strings.TrimPrefix(out.String(), "<p>"), "</p>\n")
		if strings.Contains(inner, "<") || html.UnescapeString(inner) != text {
			t.Fatalf("%q is shown as %q", text, out.String())
		}
	})
}

func TestPrefixIsTheLongestThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.String().Draw(t, "s")
		n := rapid.IntRange(-1, len(s)+1).Draw(t, "n")
		got := chat.Prefix(s, n)
		rest, isPrefix := strings.CutPrefix(s, got)
		_, next := utf8.DecodeRuneInString(rest)
		if !isPrefix || !utf8.ValidString(got) || len(got) > max(n, 0) || rest != "" && len(got)+next <= n {
			t.Fatalf("Prefix(%q, %d) = %q", s, n, got)
		}
	})
}
