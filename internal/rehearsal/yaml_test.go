package rehearsal

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spool-bot/spool/config"
)

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool.yaml")
	if err := os.WriteFile(path, []byte("models: {m: {provider: ollama, model: x}}\nagents: {a: {}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\n\n", " ", "  ", "\t", "a", "null", "True", "~", "1", "1e3", ".5", "- ", ": ", " #", "---", "...", "<<", "|", "${X}", "{{ x }}", "“a”", "\ufeff", "\u202e", "\u00a0", "\u0085", "\r", `\u003c`,
	}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.ToValidUTF8(strings.Join(pieces, ""), "") })
	rapid.Check(t, func(t *rapid.T) {
		said, key := text.Draw(t, "said"), text.Draw(t, "key")
		data, _ := json.Marshal(map[string]any{key: []any{said, 1.5, nil, map[string]any{said: key}, []any{strings.Repeat("long ", 30) + said}}})
		test := mapping{{"name", "a"}, {"steps", []any{mapping{{"say", said}}}}, {"stubs", mapping{{"a", mapping{{"result", resultValue(string(data))}}}}}}
		written, err := emit(mapping{{"tests", []any{test}}}, func(s string) string { return s })
		if err != nil {
			t.Fatal(err)
		}
		f, err := config.StandardTypes().ParseTests("t.yaml", []byte(written), path)
		if err != nil {
			t.Fatalf("%v in\n%s", err, written)
		}
		result := resultText(f.Tests[0].Stubs["a"][0].Result)
		if got := *f.Tests[0].Steps[0].Say; got != said || len(differences(data, result)) > 0 {
			t.Fatalf("read %q and %s from\n%s", got, result, written)
		}
	})
}
