package markup

import "strings"

// maxCodeSpan is the longest inline code that is recognised.
const maxCodeSpan = 4096

// codeState says in which kind of Markdown code block the filter is.
type codeState struct {
	// fence is the run of backticks or tildes that opened a fenced block.
	fence string
	// indented lasts to the end of a line of an indented block. indentedEnd is where the last such line ended.
	indented    bool
	indentedEnd int
}

// readCode returns the end of the Markdown code at the filter's position, or of as much of it as is certain.
func (f *Filter) readCode() (end int, isCode bool) {
	first := f.text[f.pos]
	switch {
	case f.code.fence != "":
		return f.readFenced(), true
	case f.code.indented:
		f.code.indented, f.code.indentedEnd = first != '\n', f.pos+1
		return f.pos + 1, true
	case first == '`' || first == '~' && f.atLineStart():
		return f.readOpening(), true
	case (first == ' ' || first == '\t') && f.visible.Len() > 0:
		mayBegin := f.pos == f.code.indentedEnd || strings.HasSuffix(f.text[:f.pos], "\n\n")
		f.code.indented = mayBegin && (first == '\t' || f.has(f.pos, "    "))
		return f.pos + 1, f.code.indented
	}
	return 0, false
}

// readOpening reads inline code, the fence that opens a block, or a run of marks that is neither.
func (f *Filter) readOpening() (end int) {
	mark := f.text[f.pos : f.pos+1]
	end = f.skip(f.pos, mark)
	run := f.text[f.pos:end]
	for at := end; mark == "`" && at < end+maxCodeSpan && f.byteAt(at) != '\n' && at < len(f.text); {
		after := f.skip(at, mark)
		if after-at == len(run) {
			return after
		}
		at = max(after, at+1)
	}
	if len(run) >= 3 && !f.undecided {
		f.code.fence = run
	}
	return end
}

// readFenced reads on in a fenced block, which a fence closes at the end of a line.
func (f *Filter) readFenced() (end int) {
	mark := f.code.fence[:1]
	if f.text[f.pos] != mark[0] {
		return f.pos + 1
	}
	end = f.skip(f.pos, mark)
	next := f.byteAt(f.skip(end, " \t\r"))
	if end-f.pos >= len(f.code.fence) && (next == '\n' || next == '<' || next == '[') && !f.undecided {
		f.code.fence = ""
	}
	return end
}
