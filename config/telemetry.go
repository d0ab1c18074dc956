package config

import (
	"cmp"
	"net/url"
	"strings"
)

const (
	tracesPath = "/v1/traces"
	// grpcPort is where collectors take OTLP over gRPC.
	grpcPort = "4317"
)

// Telemetry configures the metrics and the export of traces.
type Telemetry struct {
	// Endpoint is an OTLP/HTTP receiver, to which /v1/traces is added unless it ends so. Empty, the default, exports no traces.
	Endpoint string `yaml:"endpoint"`
	// Headers are sent with each export.
	Headers map[string]Secret `yaml:"headers"`
	// ServiceName is the service.name of the traces. Default: spool.
	ServiceName string `yaml:"service_name"`
	// Content adds messages, arguments and results to the traces.
	Content bool `yaml:"content"`
	// MetricsToken, if set, is the bearer token that /metrics asks for.
	MetricsToken Secret `yaml:"metrics_token"`
}

func (c *Config) checkTelemetry(l *loader) {
	t := &c.Telemetry
	t.ServiceName = cmp.Or(t.ServiceName, "spool")
	checkHeaders(l, &t.Headers)
	if l.given(&t.MetricsToken) && t.MetricsToken.Reveal() == "" {
		l.fail(&t.MetricsToken, "metrics_token is empty: give it a value, or leave it out for metrics that anyone may read")
	}
	if t.Endpoint == "" {
		// One that is given but empty is a variable that switches the export off.
		if !l.given(&t.Endpoint) && (t.Content || len(t.Headers) > 0 || l.given(&t.ServiceName)) {
			l.fail(t, "telemetry needs an endpoint to send traces to, as in http://localhost:4318")
		}
		return
	}
	l.checkBaseURL("endpoint", &t.Endpoint)
	if address, err := url.Parse(t.Endpoint); err == nil && address.Port() == grpcPort {
		l.warn(&t.Endpoint, "port %s is usually OTLP over gRPC, but traces are sent over HTTP, which is usually port 4318", grpcPort)
	}
	t.Endpoint = strings.TrimSuffix(t.Endpoint, tracesPath) + tracesPath
}
