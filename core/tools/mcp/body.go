package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
)

var errTooLarge = fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)

// rewrittenBody is the body of an HTTP response, whose messages have gone through [preserve].
type rewrittenBody struct {
	io.Closer
	// next returns the next piece of the body. An error comes with the last piece.
	next   func() ([]byte, error)
	unread []byte
	err    error
}

func (b *rewrittenBody) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.unread, b.err = b.next()
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// preserveBody bounds and rewrites a body that is one message.
func preserveBody(body io.ReadCloser) io.ReadCloser {
	return &rewrittenBody{Closer: body, next: func() ([]byte, error) {
		message, err := io.ReadAll(http.MaxBytesReader(nil, body, maxMessage))
		return preserve(message), cmp.Or(err, io.EOF)
	}}
}

// preserveEvents bounds and rewrites each message in a stream of server-sent events.
func preserveEvents(body io.ReadCloser) io.ReadCloser {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxMessage)
	return &rewrittenBody{Closer: body, next: func() ([]byte, error) { return nextEvent(lines) }}
}

// nextEvent returns one event, with its data rewritten and its other fields as they were.
func nextEvent(lines *bufio.Scanner) ([]byte, error) {
	var fields, data []byte
	ended := false
	for !ended && lines.Scan() {
		value, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		switch {
		case len(fields)+len(data)+len(value) > maxMessage:
			return nil, errTooLarge
		case isData:
			data = append(append(data, value...), ' ') // Between the tokens of JSON, a space is as good as a new line.
		case len(value) == 0:
			ended = true
		case value[0] != ':': // A comment only keeps the connection open.
			fields = append(append(fields, value...), '\n')
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	} else if !ended && lines.Err() != nil {
		return nil, lines.Err()
	}
	if data != nil {
		fields = slices.Concat(fields, []byte("data: "), preserve(bytes.TrimSpace(data)), []byte("\n"))
	}
	if !ended {
		return fields, io.EOF
	}
	return append(fields, '\n'), nil
}
