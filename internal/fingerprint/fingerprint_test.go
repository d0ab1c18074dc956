package fingerprint

import (
	"testing"

	"github.com/spool-bot/spool/config"
)

func TestFingerprintCoversTheCredentialsInTemplates(t *testing.T) {
	t.Parallel()
	const head = "models: {m: {provider: ollama, model: m}}\nagents: {a: {tools: [t]}}\n"
	for _, tool := range []string{
		`type: http, description: d, url: "http://127.0.0.1:1", headers: {Authorization: "Bearer ${KEY}"}`,
		`type: http, description: d, url: "http://127.0.0.1:1", headers: {X-Signature: "{{ upper('${KEY}') }}"}`,
		`type: http, description: d, url: "http://127.0.0.1:1", method: POST, body: {login: [{key: "${KEY}"}]}`,
		`type: mcp, url: "http://127.0.0.1:1", tools: {search: {bind: {key: "${KEY}"}}}`,
	} {
		with := func(key string) string {
			cfg, err := config.Parse("spool.yaml", []byte(head+"tools: {t: {"+tool+"}}"), func(string) (string, bool) { return key, true })
			if err != nil {
				t.Fatal(err)
			}
			return Of(cfg.Tools["t"])
		}
		if first := with("the-first-key"); first != with("the-first-key") || first == with("the-second-key") {
			t.Errorf("the fingerprint does not follow the key in %s", tool)
		}
	}
}
