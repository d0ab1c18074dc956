// Package pdftext extracts the text of a PDF. A library parses the file's
// objects. Its own extraction runs words together, skips forms and misreads
// common fonts, so pages are interpreted here.
//
// Nothing here bounds time or memory: the caller must.
package pdftext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ledongthuc/pdf"
)

// maxDepth bounds the tree of pages and the nesting of forms, either of which may have a cycle.
const maxDepth = 32

// Pages returns the text of each page, in the order in which it is drawn.
// It may change data. An error's words may follow the name of the file.
func Pages(data []byte) (pages []string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library's way of reporting bad input
			pages, err = nil, fmt.Errorf("it is a damaged PDF: %v", cause)
		}
	}()
	file, err := open(data)
	if err != nil {
		return nil, err
	}
	fonts := map[string]*font{}
	err = eachPage(file.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0, func(contents, resources pdf.Value) {
		p := painter{fonts: fonts, state: state{ctm: identity(), stretch: 1}}
		p.paint(contents, resources, 0)
		pages = append(pages, p.out.String())
	})
	if err != nil {
		return nil, err
	} else if strings.TrimSpace(strings.Join(pages, "")) == "" {
		return nil, errors.New("it is a PDF without text, such as a scan")
	}
	return pages, nil
}

// open first trims what viewers overlook and the library does not: bytes around the file, and a newer version.
func open(data []byte) (*pdf.Reader, error) {
	const header, trailer = "%PDF-1.7\n", "%%EOF"
	start := bytes.Index(data[:min(len(data), 1024)], []byte("%PDF-"))
	end := bytes.LastIndex(data, []byte(trailer))
	switch {
	case start < 0:
		return nil, errors.New("it is not a PDF")
	case end < start+len(header):
		return nil, errors.New("it is a PDF whose end is missing")
	}
	data = data[start : end+len(trailer)]
	copy(data, header)
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err == nil:
		return file, nil
	case bytes.Contains(data, []byte("/Encrypt")):
		return nil, errors.New("it is an encrypted PDF")
	}
	return nil, fmt.Errorf("it is a damaged PDF: %w", err)
}

func eachPage(node, resources pdf.Value, depth int, visit func(contents, resources pdf.Value)) error {
	if depth > maxDepth {
		return errors.New("it is a damaged PDF: its pages contain themselves")
	}
	resources = ownOr(node, resources)
	kids := node.Key("Kids")
	if kids.IsNull() {
		visit(node.Key("Contents"), resources)
	}
	for i := range kids.Len() {
		if err := eachPage(kids.Index(i), resources, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// ownOr returns the resources of a page or a form, or else those that it inherits.
func ownOr(owner, inherited pdf.Value) pdf.Value {
	if own := owner.Key("Resources"); !own.IsNull() {
		return own
	}
	return inherited
}

// content returns the bytes of a stream, or of an array of them.
func content(v pdf.Value) (data []byte) {
	if v.Kind() == pdf.Stream {
		data, _ = io.ReadAll(v.Reader()) // Many are written with a wrong checksum or length, and are whole nonetheless.
	}
	for i := range v.Len() {
		data = append(append(data, content(v.Index(i))...), '\n')
	}
	return data
}
