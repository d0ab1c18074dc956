package telemetry

import (
	"encoding/binary"
	"math"
	"strings"
	"time"
)

// This file is the part of OTLP that Spool needs. The field numbers are those of
// opentelemetry/proto: trace/v1, common/v1, resource/v1 and collector/trace/v1.

// message is an encoded protocol buffer. Its methods append a field.
type message []byte

// The wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
)

func (m message) tag(field, wire uint64) message { return binary.AppendUvarint(m, field<<3|wire) }

func (m message) varint(field, v uint64) message {
	return binary.AppendUvarint(m.tag(field, wireVarint), v)
}

func (m message) fixed64(field, v uint64) message {
	return binary.LittleEndian.AppendUint64(m.tag(field, wireFixed64), v)
}

func (m message) bytes(field uint64, v []byte) message {
	return append(binary.AppendUvarint(m.tag(field, wireBytes), uint64(len(v))), v...)
}

// string mends the text, as a receiver refuses a whole request for one invalid byte.
func (m message) string(field uint64, v string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(v, "\uFFFD")))
}

// attribute is a KeyValue, or nil for one that is left out.
type attribute message

func keyed(key string, value message) attribute {
	return attribute(message{}.string(1, key).bytes(2, value))
}

// text returns a string attribute, or nil if the value is empty.
func text(key, v string) attribute {
	if v == "" {
		return nil
	}
	return keyed(key, message{}.string(1, v))
}

// texts returns an attribute whose value is an array of one string.
func texts(key, v string) attribute {
	return keyed(key, message{}.bytes(5, message{}.bytes(1, message{}.string(1, v))))
}

func integer(key string, v int64) attribute {
	return keyed(key, message{}.varint(3, uint64(v))) //nolint:gosec // An int64 is sent as its two's complement.
}

func double(key string, v float64) attribute {
	return keyed(key, message{}.fixed64(4, math.Float64bits(v)))
}

func (m message) attributes(field uint64, all ...attribute) message {
	for _, a := range all {
		if a != nil {
			m = m.bytes(field, a)
		}
	}
	return m
}

// spanRef identifies a span.
type spanRef struct {
	trace [16]byte
	id    [8]byte
}

type span struct {
	spanRef
	// parent is nil for the root.
	parent *span
	name   string
	// client marks a request to another process.
	client       bool
	began, ended time.Time
	attributes   []attribute
	link         *spanRef
	// errorType, if set, makes the span a failure, which problem may describe.
	errorType, problem string
}

func (s *span) add(attributes ...attribute) { s.attributes = append(s.attributes, attributes...) }

func (s *span) encode() message {
	const internal, client, statusError = 1, 3, 2
	m := message{}.bytes(1, s.trace[:]).bytes(2, s.id[:])
	if s.parent != nil {
		m = m.bytes(4, s.parent.id[:])
	}
	kind := uint64(internal)
	if s.client {
		kind = client
	}
	m = m.string(5, s.name).varint(6, kind).fixed64(7, nanos(s.began)).fixed64(8, nanos(s.ended)).attributes(9, s.attributes...)
	if s.link != nil {
		m = m.bytes(13, message{}.bytes(1, s.link.trace[:]).bytes(2, s.link.id[:]))
	}
	if s.errorType != "" {
		m = m.attributes(9, text("error.type", s.errorType)).bytes(15, message{}.string(2, s.problem).varint(3, statusError))
	}
	return m
}

func nanos(t time.Time) uint64 { return uint64(max(t.UnixNano(), 0)) }

// exportRequest returns an ExportTraceServiceRequest of encoded spans.
func exportRequest(resource []attribute, spans []message) message {
	scoped := message{}.bytes(1, message{}.string(1, "spool").string(2, version()))
	for _, s := range spans {
		scoped = scoped.bytes(2, s)
	}
	return message{}.bytes(1, message{}.bytes(1, message{}.attributes(1, resource...)).bytes(2, scoped))
}

// rejected returns the spans that an ExportTraceServiceResponse turns down, and why.
func rejected(response message) (n uint64, why string) {
	_, partial := response.field(1)
	n, _ = partial.field(1)
	_, reason := partial.field(2)
	return n, string(reason)
}

// field returns a varint, or a field of bytes. It gives nothing once it meets anything else.
func (m message) field(want uint64) (uint64, message) {
	for {
		tag, n := binary.Uvarint(m)
		if n <= 0 {
			return 0, nil
		}
		value, size := binary.Uvarint(m[n:])
		if size <= 0 {
			return 0, nil
		}
		var body message
		m = m[n+size:]
		switch {
		case tag&7 == wireBytes && value <= uint64(len(m)):
			value, body, m = 0, m[:value], m[value:]
		case tag&7 != wireVarint:
			return 0, nil
		}
		if tag>>3 == want {
			return value, body
		}
	}
}
