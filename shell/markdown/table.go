package markdown

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const (
	gutter = "  "
	// maxHeader bounds the bytes of a header that is repeated, so that it leaves room in every part.
	maxHeader = 300
)

// A table is cells of plain text, in rows of equal length. The first row is the header.
type table struct {
	cells [][]string
	align []gfm.Alignment
	links []string // numbered from 1 in the cells
}

// table adds n as a listing. Nothing in one can be clicked, so its links follow as footnotes.
func (b *builder) table(n *gfm.Table, at place) {
	t := table{align: n.Alignments}
	for r := n.FirstChild(); r != nil; r = r.NextSibling() {
		cells := make([]string, 0, len(t.align))
		for c := r.FirstChild(); c != nil; c = c.NextSibling() {
			cells = append(cells, t.flatten(b.cell(c)))
		}
		t.cells = append(t.cells, cells)
	}

	if lines, ok := t.grid(b.rules.tableWidth); ok {
		b.monospace(&codeBlock{header: lines[:2]}, strings.Join(lines, "\n"), at)
	} else {
		b.monospace(&codeBlock{}, t.stack(b.rules.tableWidth/2), at)
	}
	for i, url := range t.links {
		b.prose([]span{{text: fmt.Sprintf("[%d] %s", i+1, url)}}, at)
	}
}

// cell returns the content of n. The last of a row gets what follows it too: the parser drops cells beyond the
// header's, and an unescaped pipe makes one.
func (b *builder) cell(n ast.Node) []span {
	spans := b.inlines(nil, n, appearance{})
	if n.NextSibling() == nil && n.Lines().Len() > 0 {
		rest, _, _ := bytes.Cut(b.source[n.Lines().At(0).Stop:], []byte("\n"))
		rest = bytes.TrimRight(rest, "| \t")
		if len(rest) > 0 {
			spans = append(spans, span{text: resolve(string(rest))})
		}
	}
	return spans
}

// cellBreaks replaces what would break a row. Models write <br> in cells, which have no other line break.
var cellBreaks = strings.NewReplacer("\n", " ", "\t", " ", "<br>", " ", "<br/>", " ", "<br />", " ")

func (t *table) flatten(spans []span) string {
	var cell strings.Builder
	for _, s := range spans {
		if s.code {
			cell.WriteString(strings.ReplaceAll(strings.ReplaceAll(s.text, `\|`, "|"), "\t", " "))
		} else {
			cell.WriteString(cellBreaks.Replace(s.text))
		}
		if s.isLink() {
			t.links = append(t.links, s.url)
			fmt.Fprintf(&cell, " [%d]", len(t.links))
		}
	}
	return cell.String()
}

// grid lays the table out in columns under a rule, if that is no wider than maxWidth.
func (t *table) grid(maxWidth int) (lines []string, ok bool) {
	widths := make([]int, len(t.align))
	for _, cells := range t.cells {
		for i, cell := range cells {
			widths[i] = max(widths[i], uniseg.StringWidth(cell), 1)
		}
	}
	total := len(gutter) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	if total > maxWidth {
		return nil, false
	}

	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("─", width)
	}
	lines = []string{t.line(t.cells[0], widths), strings.Join(rule, gutter)}
	for _, cells := range t.cells[1:] {
		lines = append(lines, t.line(cells, widths))
	}
	return lines, len(lines[0]) <= maxHeader
}

func (t *table) line(cells []string, widths []int) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		padded[i] = pad(cell, widths[i], t.align[i])
	}
	return strings.TrimRight(strings.Join(padded, gutter), " ")
}

// stack lays each row out as a record, one line for each cell after its column's name, which wraps well on a phone.
// A name wider than maxLabel is given once, in a legend, and stands as a number in the records.
func (t *table) stack(maxLabel int) string {
	if len(t.cells) == 1 {
		return strings.Join(t.cells[0], "\n")
	}
	var lines []string
	labels, width := make([]string, len(t.align)), 0
	for i, name := range t.cells[0] {
		labels[i] = name
		if len(name) > maxHeader || uniseg.StringWidth(name) > maxLabel {
			labels[i] = fmt.Sprintf("(%d)", i+1)
			lines = append(lines, labels[i]+" "+name)
		}
		width = max(width, uniseg.StringWidth(labels[i]))
	}
	for i, label := range labels {
		labels[i] = pad(label, width, gfm.AlignLeft) + gutter
	}
	for row, cells := range t.cells[1:] {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		for i, cell := range cells {
			if cell != "" || row == 0 { // the first record names every column
				lines = append(lines, strings.TrimRight(labels[i]+cell, " "))
			}
		}
	}
	return strings.Join(lines, "\n")
}

func pad(cell string, width int, align gfm.Alignment) string {
	room, left := width-uniseg.StringWidth(cell), 0
	switch align {
	case gfm.AlignRight:
		left = room
	case gfm.AlignCenter:
		left = room / 2
	}
	return strings.Repeat(" ", left) + cell + strings.Repeat(" ", room-left)
}
