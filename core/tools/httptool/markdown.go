package httptool

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// A conversion cannot be canceled and its page may be anyone's, so whatever multiplies its work is bounded.
const (
	maxPageBytes = 4 << 20
	// maxIndents bounds nested lists, quotes and tables, each of which rewrites all that is within.
	maxIndents = 12
	// maxBasePathBytes bounds what each relative link grows by.
	maxBasePathBytes = 256
)

// inlineData matches the target of an image that is embedded in a page.
var inlineData = regexp.MustCompile(`\]\(data:[^)]*\)`)

// markdown converts the page at an address. One that cannot be parsed stays as it is.
func markdown(page string, at *url.URL) string {
	var note string
	if len(page) > maxPageBytes {
		page = strings.ToValidUTF8(page[:maxPageBytes], "")
		note = fmt.Sprintf("\n\n[The page is cut off here, at %d MiB of HTML.]", maxPageBytes>>20)
	}
	document, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return page + note
	}
	limitIndents(document, 0)

	// Escapes only cost a model tokens, and would hide a secret from the scrubber.
	convert := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
	)
	convert.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly)
	// Without the query, which may hold a credential that a link to "#top" would inherit.
	from := url.URL{Scheme: at.Scheme, Host: at.Host}
	if len(at.EscapedPath()) <= maxBasePathBytes {
		from.Path, from.RawPath = at.Path, at.RawPath
	}
	text, err := convert.ConvertNode(document, converter.WithDomain(from.String()))
	if err != nil {
		return page + note
	}
	return inlineData.ReplaceAllString(string(text), "]()") + note
}

func limitIndents(node *html.Node, depth int) {
	if node.Type == html.ElementNode && slices.Contains([]string{"blockquote", "ul", "ol", "tr"}, node.Data) {
		if depth++; depth > maxIndents {
			node.Data = "div"
		}
	}
	for child := range node.ChildNodes() {
		limitIndents(child, depth)
	}
}

// renderRow writes a row of a table as it is. The library's own tables are padded
// to a rectangle, which for a ragged one takes the square of its size.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	var cells []string
	heading := row.PrevSibling == nil
	for cell := range row.ChildNodes() {
		if cell.Type != html.ElementNode {
			continue
		}
		var text bytes.Buffer
		ctx.RenderChildNodes(ctx, &text, cell)
		cells = append(cells, strings.ReplaceAll(strings.Join(strings.Fields(text.String()), " "), "|", `\|`))
		heading = heading && cell.Data == "th"
	}
	line := "\n| " + strings.Join(cells, " | ") + " |"
	if heading {
		line += "\n" + strings.Repeat("|---", len(cells)) + "|"
	}
	_, _ = w.WriteString(line) // the converter writes to a buffer
	return converter.RenderSuccess
}
