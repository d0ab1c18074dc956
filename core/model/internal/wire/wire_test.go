package wire

import (
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/core/model"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   model.Failure
		window int
	}{
		{429, `{"error":{"message":"You exceeded your current quota","code":"insufficient_quota"}}`, model.NoCredit, 0},
		{429, `[{"error":{"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED"}}]`, model.RateLimited, 0},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, model.NoCredit, 0},
		{402, ``, model.NoCredit, 0},
		{401, ``, model.BadKey, 0},
		{400, `API key not valid.`, model.BadKey, 0},
		{403, `Your input was flagged`, model.Filtered, 0},
		{404, `model "x" not found`, model.NotFound, 0},
		{404, `No endpoints found that support tool use`, model.Refused, 0},
		{400, `This model's maximum context length is 8192 tokens.`, model.TooLong, 8192},
		{400, `prompt is too long: 210000 tokens > 200000 maximum`, model.TooLong, 200000},
		{400, `{"message":"the request exceeds the available context size","n_ctx":4096}`, model.TooLong, 4096},
		{400, `The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).`, model.TooLong, 1048576},
		{413, ``, model.TooLong, 0},
		{400, "Invalid `signature` in `thinking` block", model.BadReasoning, 0},
		{400, `{"code":"tool_use_failed"}`, model.Empty, 0},
		{422, `{"detail":[{"msg":"bad field","input":"why is my credit balance low?"}]}`, model.Refused, 0},
		{500, `Conversation roles must alternate user/assistant`, model.Refused, 0},
		{529, `Overloaded`, model.Unavailable, 0},
		{408, ``, model.Unavailable, 0},
		{0, `{"error":{"type":"invalid_request_error"}}`, model.Refused, 0},
	} {
		if got := Classify(c.status, []byte(c.body)); got.Failure != c.want || got.Window != c.window {
			t.Errorf("got %v with window %d", got, got.Window)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for value, want := range map[string]time.Duration{
			"1.5": 1500 * time.Millisecond, "-3": 0, "NaN": 0, "soon": 0, "1e300": 24 * time.Hour,
			time.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
		} {
			if got := retryAfter(http.Header{"Retry-After": {value}}); got != want {
				t.Errorf("%s: got %v", value, got)
			}
		}
	})
	if got := retryAfter(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}); got != 250*time.Millisecond {
		t.Errorf("got %v", got)
	}
	if got := Classify(429, []byte(`{"retryDelay": "12s"}`)).RetryAfter; got != 12*time.Second {
		t.Errorf("got %v", got)
	}
}

func TestKeepAlivesPutTheDeadlineOffOnlySoLong(t *testing.T) {
	for line, want := range map[string]time.Duration{": waiting\n\n": 5 * time.Minute, "data: word\n\n": 11 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			r, w := io.Pipe()
			s, start := NewStream(r), time.Now()
			s.body.watch = newWatchdog(time.Minute, func() { r.Close() })
			go func() {
				for range 15 {
					time.Sleep(40 * time.Second)
					_, _ = io.WriteString(w, line)
				}
			}()
			for _, err := s.Next(); err == nil; _, err = s.Next() {
				s.Progressed(false)
			}
			if got := time.Since(start); got != want {
				t.Errorf("%q: gave up after %v, want %v", line, got, want)
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestClosingTagInAnAnswerSurvives(t *testing.T) {
	for _, text := range []string{"End with </think>.", "Like so:\n<think>\na\n</think>\nb", "```\n</think>\n```"} {
		if got, found := CutUnopened(text); found || got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
