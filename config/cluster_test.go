package config

import (
	"strings"
	"testing"
	"time"
)

func parseCluster(lines string) (*Config, error) {
	return Parse("spool.yaml", []byte(lines+"\nmodels: {m: {provider: openai, base_url: \"http://localhost/v1\", model: m}}\nagents: {a: {instructions: Help.}}"), nil)
}

func TestTheDatabasePasswordIsASecret(t *testing.T) {
	for _, address := range []string{"postgres://spool:open%40sesame@db/spool", "postgresql:///spool?host=/run/db&password=open%40sesame"} {
		cfg, err := parseCluster("database_url: " + address)
		if err != nil {
			t.Fatal(err)
		}
		if got := cfg.Scrub("open@sesame, open%40sesame"); strings.Contains(got, "sesame") {
			t.Errorf("with %s, scrubbing leaves %q", address, got)
		}
		if cfg.DatabaseURL.Reveal() != address || cfg.Cluster.Lease != 15*time.Second {
			t.Errorf("got %q and the lease %v", cfg.DatabaseURL.Reveal(), cfg.Cluster.Lease)
		}
	}
}

func TestClusterMistakes(t *testing.T) {
	for lines, want := range map[string]string{
		"database_url: mysql://spool:sesame@db/spool":       "spool.yaml:1:15: database_url must look like",
		"database_url: postgres://spool:sesame/x@db/spool":  "percent-encoded",
		"database_url: host=db password=sesame dbname=what": "database_url must look like",
		"cluster: {lease: 200ms}":                           "spool.yaml:1:18: lease must be at least 1s",
	} {
		if _, err := parseCluster(lines); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v, want %q and no password", lines, err, want)
		}
	}
}
