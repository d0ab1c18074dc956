package document

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

func fromHTML(data []byte) (Document, error) {
	declared, name, _ := charset.DetermineEncoding(data, "")
	if name == "utf-8" || name == "windows-1252" {
		declared = nil // These are also its guesses, and decode reads any mix of the two.
	}
	page, err := decode(data, declared)
	if err != nil {
		return Document{}, err
	}
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return Document{}, fmt.Errorf("its HTML cannot be parsed: %w", err)
	}
	for node := range root.Descendants() {
		switch {
		case node.DataAtom == atom.Td, node.DataAtom == atom.Th:
			// A table that Markdown cannot hold is written as running text, in which its cells would touch.
			node.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		case node.DataAtom == atom.A && !slices.ContainsFunc(node.Attr, leadsAway):
			node.Data = "span" // Anchors would clutter each heading that is cited.
		}
	}
	// Escapes and padding only cost a model tokens, and would hide words from a search.
	text, err := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithHeaderPromotion(true),
		)),
	).ConvertNode(root)
	if err != nil {
		return Document{}, fmt.Errorf("its HTML cannot be converted: %w", err)
	}
	embeddedImage := regexp.MustCompile(`\]\(data:[^)]*\)`)
	return Document{Format: HTML, Text: embeddedImage.ReplaceAllString(string(text), "]()")}, nil
}

func leadsAway(a html.Attribute) bool { return a.Key == "href" && !strings.HasPrefix(a.Val, "#") }
