package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

type embeddingBill struct{ model.Usage }

func (*embeddingBill) Allow(context.Context) error { return nil }
func (b *embeddingBill) Charge(u model.Usage)      { b.Usage = b.Plus(u) }

func TestEmbeddings(t *testing.T) {
	const (
		plain = `{"data":[{"embedding":[1,2]},{"embedding":[3,4]}]}`
		both  = "[[1 2] [3 4]]"
	)
	for name, c := range map[string]struct {
		replies []string // each a status, a space and a body
		want    string
		tokens  int64
	}{
		"out of order, on many lines": {
			[]string{"200 {\n\"data\": [{\"index\":1,\"embedding\":[3,4]},\n\n{\"index\":0,\"embedding\":[1,2]}],\n\"usage\":{\"prompt_tokens\":7}}"}, both, 7,
		},
		"without index or usage": {[]string{"200 " + plain}, both, 1},
		"after passing failures": {[]string{"429 slow down", "503 busy", "200 " + plain}, both, 1},
		"failing for good":       {[]string{"500 a", "500 b", "500 c"}, "unavailable: HTTP 500: c", 0},
		"a bad key":              {[]string{"401 no such key: " + fakemodel.Key}, "rejected its API key: HTTP 401: no such key: [redacted]", 0},
		"an error with 200":      {[]string{`200 {"error":{"code":402}}`}, "out of credit", 0},
		"too few or ragged": {
			[]string{`200 {"data":[]}`, "200 <html>", `200 {"data":[{"embedding":[1]},{"embedding":[1,2]}]}`}, "of 1 and 2 dimensions", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var served atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if sent, _ := io.ReadAll(r.Body); r.URL.Path != "/embeddings" || string(sent) != `{"dimensions":2,"input":["a","b"],"model":"m"}`+"\n" {
					t.Errorf("%s was sent %s", r.URL, sent)
				}
				reply, status := c.replies[int(served.Add(1)-1)%len(c.replies)], 0
				_, _ = fmt.Sscan(reply, &status)
				w.WriteHeader(status)
				_, _ = io.WriteString(w, reply[4:])
			}))
			defer server.Close()
			cfg := settings(server.URL)
			cfg.Retry, cfg.Price = config.Retry{Tries: 3}, config.Price{Input: 1e6}
			cfg.Params = map[string]json.RawMessage{"dimensions": []byte("2")}
			var bill embeddingBill
			vectors, err := model.NewEmbedder(cfg, openai.NewEmbeddings(cfg), nil).Embed(t.Context(), []string{"a", "b"}, &bill)
			if got := fmt.Sprint(vectors, err); !strings.Contains(got, c.want) || int(served.Load()) != len(c.replies) {
				t.Errorf("got %s after %d requests, want %s", got, served.Load(), c.want)
			}
			if bill.Usage != (model.Usage{Input: c.tokens, Cost: float64(c.tokens)}) {
				t.Errorf("charged %+v, want %d tokens", bill.Usage, c.tokens)
			}
		})
	}
}
