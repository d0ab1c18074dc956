package daemontest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/console"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// desk is someone at the console, with the cookies that it has given them.
type desk struct {
	*website
	client *http.Client
}

func onConsole(t *testing.T, test func(*desk)) {
	onWeb(t, func(w *website) {
		jar, err := cookiejar.New(nil)
		w.must(err)
		test(&desk{w, &http.Client{Jar: jar}})
	})
}

// consoleToken reads the generated token as the docs say to.
func (w *website) consoleToken() string {
	w.Helper()
	data, err := os.ReadFile(console.TokenPath(w.cfg))
	w.must(err)
	return strings.TrimSpace(string(data))
}

// begin starts the daemon and signs in.
func (d *desk) begin(s setup) {
	d.Helper()
	d.open("", s)
	d.post("session", `{"token":"`+d.consoleToken()+`"}`, http.StatusOK)
}

// consoleBody is any of the console's bodies.
type consoleBody struct {
	ID, Status, Input, Thread, Post, Reason, NoRetry, Name, Kind, Args, Result, Problem string
	Round, Depth                                                                        int
	Changed, MayApprove                                                                 bool
	Again                                                                               []string
	Items, Spans, Health                                                                []consoleBody
	Approval                                                                            *consoleBody

	raw    string
	header http.Header
}

func (d *desk) do(method, path, body string, want int, headers ...string) (got consoleBody) {
	d.Helper()
	req, err := http.NewRequestWithContext(d.Context(), method, d.url+"/console/"+path, strings.NewReader(body))
	d.must(err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := d.client.Do(req)
	d.must(err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	d.must(err)
	if resp.StatusCode != want {
		d.Fatalf("%s %s %q: got %d %.500s, want %d", method, path, headers, resp.StatusCode, data, want)
	}
	if resp.Header.Get("Content-Type") == "application/json" {
		d.must(json.Unmarshal(data, &got))
	}
	got.raw, got.header = string(data), resp.Header
	return got
}

func (d *desk) get(path string) consoleBody {
	d.Helper()
	return d.do(http.MethodGet, "api/"+path, "", http.StatusOK)
}

func (d *desk) post(path, body string, want int) consoleBody {
	d.Helper()
	return d.do(http.MethodPost, path, body, want)
}

// only returns the one item of a list.
func (d *desk) only(path string) consoleBody {
	d.Helper()
	list := d.get(path)
	if len(list.Items) != 1 {
		d.Fatalf("%s has not one item: %s", path, list.raw)
	}
	return list.Items[0]
}

// chat writes to the assistant in the test chat, and returns the turn once it has ended or waits.
func (d *desk) chat(text string) consoleBody {
	d.Helper()
	return d.post("api"+askPath, webMessage("assistant", text), http.StatusOK)
}

// failingAfter follows a script until it has had so many results, and then is refused for good.
func failingAfter(results int, script modelScript) modelScript {
	return func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) >= results {
			return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "the key has expired"}
		}
		return script(r)
	}
}
