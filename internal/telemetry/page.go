package telemetry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const pageType = "text/plain; version=0.0.4; charset=utf-8"

// page is metrics in Prometheus's text format.
type page struct{ text []byte }

// head begins a family. Its help needs no escaping.
func (p *page) head(name, kind, help string) {
	p.text = fmt.Appendf(p.text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

// sample writes one line of a series. Pairs alternates between the names of its labels and their values.
func (p *page) sample(name string, value float64, pairs ...string) {
	p.text = append(p.text, name...)
	separator := '{'
	for pair := range slices.Chunk(pairs, 2) {
		p.text, separator = fmt.Appendf(p.text, `%c%s="%s"`, separator, pair[0], escaped(pair[1])), ','
	}
	if len(pairs) > 0 {
		p.text = append(p.text, '}')
	}
	p.text = fmt.Appendf(p.text, " %s\n", number(value))
}

// gauge writes a family of one series.
func (p *page) gauge(name, help string, value float64, pairs ...string) {
	p.head(name, "gauge", help)
	p.sample(name, value, pairs...)
}

func escaped(label string) string {
	label = strings.ReplaceAll(strings.ToValidUTF8(label, "\uFFFD"), `\`, `\\`)
	return strings.ReplaceAll(strings.ReplaceAll(label, `"`, `\"`), "\n", `\n`)
}

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
