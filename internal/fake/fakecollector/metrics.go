package fakecollector

import (
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics returns the samples of a page, each under a key such as name{a="1", b="2"}, with the labels sorted.
func Metrics(t testing.TB, page string) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, page)
	}
	values := map[string]float64{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil || family.GetHelp() == "" {
			t.Fatalf("%s has no help, or: %v", family.GetName(), err)
		}
		for _, s := range samples {
			if _, twice := values[s.Metric.String()]; twice {
				t.Errorf("%s is there twice", s.Metric)
			}
			values[s.Metric.String()] = float64(s.Value)
		}
	}
	return values
}
