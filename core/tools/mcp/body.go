package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
)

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
		var whole message
		_, err := io.Copy(&whole, body)
		return preserve(whole.bytes()), cmp.Or(err, io.EOF)
	}}
}

// preserveEvents bounds and rewrites each message in a stream of server-sent events.
func preserveEvents(body io.ReadCloser) io.ReadCloser {
	lines := bufio.NewReader(body)
	return &rewrittenBody{Closer: body, next: func() ([]byte, error) { return nextEvent(lines) }}
}

// nextEvent returns one event, with its data rewritten and its other fields as they were.
func nextEvent(lines *bufio.Reader) ([]byte, error) {
	var fields []byte
	var data message
	var err error
	for ended := false; !ended && err == nil; {
		if skipPrefix(lines, "data:") {
			err = copyLine(&data, lines)
			continue
		}
		var line message
		err = copyLine(&line, lines)
		field := bytes.TrimRight(line.data, "\r\n")
		switch {
		case line.tooLarge || len(fields)+len(field) > maxMessage:
			return nil, errTooLarge
		case len(field) == 0:
			ended = true
		case field[0] != ':': // A comment only keeps the connection open.
			fields = append(append(fields, field...), '\n')
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if sent := data.bytes(); sent != nil {
		// Between the tokens of JSON, a space is as good as a new line.
		oneLine := bytes.ReplaceAll(bytes.TrimSpace(sent), []byte("\n"), []byte(" "))
		fields = slices.Concat(fields, []byte("data: "), preserve(oneLine), []byte("\n"))
	}
	if err != nil {
		return fields, err
	}
	return append(fields, '\n'), nil
}

// skipPrefix reads past a prefix if that comes next. It never waits for more than the end of the line.
func skipPrefix(lines *bufio.Reader, prefix string) bool {
	for length := 1; length <= len(prefix); length++ {
		next, _ := lines.Peek(length) // The next read meets the same error.
		if string(next) != prefix[:length] {
			return false
		}
	}
	_, _ = lines.Discard(len(prefix)) // It is in the buffer.
	return true
}
