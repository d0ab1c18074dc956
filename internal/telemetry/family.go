package telemetry

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxSeries bounds a family. Labels come from the config, but reloads change that, and MCP servers name their own tools.
	maxSeries = 1000
	// overflow replaces the names in the labels of a series beyond maxSeries.
	overflow = "(other)"
)

// bounds returns the upper bounds of every histogram's buckets, in seconds.
func bounds() [14]float64 {
	return [...]float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 600}
}

// labels holds the values of a family's labels.
type labels [3]string

// family is a counter or a histogram, with a series for each set of labels.
type family struct {
	name, help, kind string
	labels           []string

	mu     sync.Mutex
	series map[labels]*series
}

type series struct {
	sum   float64
	count uint64
	// within counts, for each bound, the observations up to it.
	within [14]uint64
}

func counter(name, help string, names ...string) *family {
	return &family{name: name, help: help, kind: "counter", labels: names, series: map[labels]*series{}}
}

func histogram(name, help string, names ...string) *family {
	f := counter(name, help, names...)
	f.kind = "histogram"
	return f
}

func (f *family) add(n float64, values ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.find(values).sum += n
}

func (f *family) observe(took time.Duration, values ...string) {
	seconds := max(took, 0).Seconds()
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.find(values)
	s.sum += seconds
	s.count++
	for i, bound := range bounds() {
		if seconds <= bound {
			s.within[i]++
		}
	}
}

func (f *family) find(values []string) *series {
	var key labels
	copy(key[:], values)
	if f.series[key] == nil && len(f.series) >= maxSeries {
		// The last of several labels is one of a few fixed words.
		for i := range max(len(values)-1, 1) {
			key[i] = overflow
		}
	}
	if f.series[key] == nil {
		f.series[key] = &series{}
	}
	return f.series[key]
}

func (f *family) writeTo(p *page) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.series) == 0 {
		return
	}
	p.head(f.name, f.kind, f.help)
	for _, key := range slices.SortedFunc(maps.Keys(f.series), func(a, b labels) int { return slices.Compare(a[:], b[:]) }) {
		s := f.series[key]
		var pairs []string
		for i, name := range f.labels {
			pairs = append(pairs, name, key[i])
		}
		if f.kind == "counter" {
			p.sample(f.name, s.sum, pairs...)
			continue
		}
		for i, bound := range bounds() {
			p.sample(f.name+"_bucket", float64(s.within[i]), append(pairs, "le", number(bound))...)
		}
		p.sample(f.name+"_bucket", float64(s.count), append(pairs, "le", "+Inf")...)
		p.sample(f.name+"_sum", s.sum, pairs...)
		p.sample(f.name+"_count", float64(s.count), pairs...)
	}
}
