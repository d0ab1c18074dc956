package pdftext

import (
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

// A PDF places letters, and has neither words nor lines. These distances, in
// units of the letters' height, are taken for what lies between two of them.
const (
	wordGap      = 0.15
	lineGap      = 0.6
	paragraphGap = 1.7
)

// matrix is an affine transformation, in the order of a PDF's six numbers.
type matrix [6]float64

func identity() matrix { return matrix{1, 0, 0, 1, 0, 0} }

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// moved returns m with its origin at one of its own points.
func (m matrix) moved(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y}.then(m) }

// state is what the operators q and Q save and restore.
type state struct {
	ctm                                          matrix
	font                                         *font
	size, stretch, leading, letterGap, spaceGain float64
}

// painter follows the operators of one page, and writes down the text that they draw.
type painter struct {
	state
	// fonts holds those of the whole file, by their dictionaries.
	fonts map[string]*font
	saved []state
	// cursor is where the next letter goes, and line where its line began.
	cursor, line matrix

	out strings.Builder
	// endX and endY are where the last letter ended on the page, and height is its size.
	endX, endY, height float64
	// spaced reports that a space was drawn after it.
	spaced bool
}

func (p *painter) paint(contents, resources pdf.Value, depth int) {
	fonts := map[string]*font{}
	for operator, args := range operations(content(contents)) {
		var numbers matrix
		var name string
		for i, arg := range args[:min(len(args), len(numbers))] {
			numbers[i], name = arg.number, args[0].text
		}
		switch operator {
		case "Tf":
			if fonts[name] == nil {
				fonts[name] = p.load(resources.Key("Font").Key(name))
			}
			p.font, p.size = fonts[name], numbers[1]
		case "Do":
			p.paintForm(resources.Key("XObject").Key(name), resources, depth+1)
		case `"`:
			p.spaceGain, p.letterGap, args = numbers[0], numbers[1], args[min(len(args), 2):]
			fallthrough
		case "'":
			p.apply("T*", numbers)
			fallthrough
		case "Tj", "TJ":
			p.show(args)
		default:
			p.apply(operator, numbers)
		}
	}
}

// apply carries out an operator that only changes the state.
func (p *painter) apply(operator string, n matrix) {
	switch operator {
	case "q":
		p.saved = append(p.saved, p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.ctm = n.then(p.ctm)
	case "Tc":
		p.letterGap = n[0]
	case "Tw":
		p.spaceGain = n[0]
	case "Tz":
		p.stretch = n[0] / 100
	case "TL":
		p.leading = n[0]
	case "BT":
		p.startLine(identity())
	case "Tm":
		p.startLine(n)
	case "TD":
		p.leading = -n[1]
		fallthrough
	case "Td":
		p.startLine(p.line.moved(n[0], n[1]))
	case "T*":
		p.startLine(p.line.moved(0, -p.leading))
	}
}

func (p *painter) startLine(at matrix) { p.cursor, p.line = at, at }

func (p *painter) load(v pdf.Value) *font {
	key := v.String()
	if p.fonts[key] == nil {
		p.fonts[key] = newFont(v)
	}
	return p.fonts[key]
}

func (p *painter) paintForm(form, resources pdf.Value, depth int) {
	if form.Key("Subtype").Name() != "Form" || depth > maxDepth {
		return
	}
	outer, saved := p.state, p.saved
	m := identity()
	for i, given := 0, form.Key("Matrix"); i < min(len(m), given.Len()); i++ {
		m[i] = given.Index(i).Float64()
	}
	p.ctm, p.saved = m.then(p.ctm), nil
	p.paint(form, ownOr(form, resources), depth)
	p.state, p.saved = outer, saved
}

// show draws strings. A number between them moves the cursor back.
func (p *painter) show(args []operand) {
	for _, arg := range args {
		p.cursor = p.cursor.moved(-arg.number/1000*p.size*p.stretch, 0)
		for raw := arg.text; p.font != nil && len(raw) >= p.font.codeBytes; raw = raw[p.font.codeBytes:] {
			c := code(raw[:p.font.codeBytes])
			width, gap := p.font.width(c)*p.size, p.letterGap
			if c == ' ' && p.font.codeBytes == 1 {
				gap += p.spaceGain
			}
			p.write(p.font.text(c), width*p.stretch)
			p.cursor = p.cursor.moved((width+gap)*p.stretch, 0)
		}
	}
}

// write adds the letter at the cursor, after whatever parts it from the last.
func (p *painter) write(text string, width float64) {
	if strings.TrimSpace(text) == "" {
		p.spaced = p.spaced || text != ""
		return
	}
	at := p.cursor.then(p.ctm)
	height := math.Abs(p.size) * p.font.em * math.Hypot(at[2], at[3])
	// The way from the last letter, along the line and across it, as a page may be turned.
	dx, dy, unit := at[4]-p.endX, at[5]-p.endY, math.Hypot(at[0], at[1])*max(height, p.height)
	along, across := (dx*at[0]+dy*at[1])/unit, math.Abs(dy*at[0]-dx*at[1])/unit
	switch {
	case p.out.Len() == 0:
	case across > paragraphGap:
		p.out.WriteString("\n\n")
	case across > lineGap:
		p.out.WriteByte('\n')
	case p.spaced, along > wordGap, along < -2:
		p.out.WriteByte(' ')
	}
	p.out.WriteString(text)
	end := at.moved(width, 0)
	p.endX, p.endY, p.height, p.spaced = end[4], end[5], height, false
}
