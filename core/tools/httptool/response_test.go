package httptool

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func answering(t *testing.T, code int, contentType, body string) *server {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("X-Total", "7")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	})
}

func TestResultIsText(t *testing.T) {
	padding := strings.Repeat("a", 2000)
	for _, c := range []struct{ contentType, body, want string }{
		{jsonType, `{"id": 1300000000000000123}`, `{"id": 1300000000000000123}`},
		{jsonType, "", "[200 OK, with an empty body]"},
		{"text/plain", padding + "é", padding + "é"},
		{"text/plain", "\ufeffhi", "hi"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/csv; charset=shift_jis", "\x93\xfa\x96\x7b", "日本"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{"application/xml", "<?xml version='1.0' encoding='koi8-r'?><a>\xc4\xc1</a>", "<?xml version='1.0' encoding='koi8-r'?><a>да</a>"},
		{"text/html", `<meta charset="windows-1251"><p>` + "\xe4\xe0", "да"},
		{"text/html", `{"a": "<b>x</b>"}`, `{"a": "<b>x</b>"}`},
		{"text/html", `<script>x()</script><h1>Hi</h1><p><a href="/a">A</a> <a href="#b">_b_</a> <img alt="i" src="data:image/png;base64,AAAA">`,
			"# Hi\n\n[A](URL/a) [_b_](URL/p#b) ![i]()"},
		{"text/html", "<table><tr><th>a<th>b<tr><td><p>1<p>2<td><b>x|y</b></table>after", "| a | b |\n|---|---|\n| 1 2 | **x\\|y** |\n\nafter"},
		{"application/pdf", "%PDF-1.7", "[8 bytes of binary data (application/pdf), which cannot be shown as text]"},
		{"application/octet-stream", "\x89PNG\r\n\x1a\n", "[8 bytes of binary data (image/png), which cannot be shown as text]"},
		{"application/x-thing", "a\x00b", "[3 bytes of binary data (application/x-thing), which cannot be shown as text]"},
		{"application/octet-stream", "a,b", "a,b"},
	} {
		s := answering(t, http.StatusOK, c.contentType, c.body)
		got, err := run(t, load(t, s.URL, `url: "${URL}/p?k=${KEY}"`), nil)
		got = strings.ReplaceAll(got, s.URL, "URL")
		if got != c.want {
			t.Errorf("%s %.60q\ngot  %.200q, %v\nwant %.200q", c.contentType, c.body, got, err, c.want)
		}
	}
}

func TestPick(t *testing.T) {
	s := answering(t, http.StatusCreated, jsonType, `{"items": [{"id": 1300000000000000123, "n": 1.5, "name": "a<b"}], "huge": 123456789012345678901234}`)
	for pick, want := range map[string]string{
		"response.body.items[0].name":                          "a<b",
		"{{ map(response.body.items, .id) }}":                  "[1300000000000000123]",
		"response.body.items[0].n * args.a":                    "3",
		"[response.body.huge]":                                 "[123456789012345678901234]",
		`{s: response.status, t: response.headers["x-total"]}`: `{"s":201,"t":"7"}`,
		"map(response.body.items, ({n: .n}))":                  `[{"n":1.5}]`,
		"response.body.gone":                                   "[201 Created, with nothing where the result should be]",
	} {
		if got, err := run(t, load(t, s.URL, `url: "${URL}", pick: '`+pick+"'"), args{"a": 2}); got != want {
			t.Errorf("%s: got %q, %v, want %q", pick, got, err, want)
		}
	}
	_, err := run(t, load(t, s.URL, `url: "${URL}", pick: response.body.gone.name`), nil)
	wantFailure(t, err, verdict{code: "bad_response"}, "response.body.gone.name")
}

func TestBadStatus(t *testing.T) {
	for code, temporary := range map[int]bool{400: false, 404: false, 408: true, 429: true, 500: true, 502: true, 503: true, 504: true} {
		s := answering(t, code, "text/html", "<h1>No such order</h1>")
		_, err := run(t, load(t, s.URL, `method: POST, url: "${URL}/${KEY}"`), nil)
		wantFailure(t, err, verdict{code: "http_status", temporary: temporary, uncertain: code == 502 || code == 504}, status(code)+": # No such order")
	}
	s := answering(t, http.StatusUnauthorized, "text/plain", strings.Repeat("x ", maxExcerptBytes/2-4)+secret)
	_, err := run(t, load(t, s.URL, `url: "${URL}"`), nil)
	wantFailure(t, err, verdict{code: "http_status"}, "x x…")
}

func TestResponseIsCappedOnceUnpacked(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = packer.Write(make([]byte, maxResponseBytes+1))
		_ = packer.Close()
	})
	_, err := run(t, load(t, s.URL, `url: "${URL}", headers: {Accept-Encoding: gzip}`), nil)
	wantFailure(t, err, verdict{code: "too_large"}, "16 MiB")
}

func TestAnswerThatBreaksOff(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	})
	_, err := run(t, load(t, s.URL, `url: "${URL}"`), nil)
	wantFailure(t, err, verdict{code: "network", temporary: true}, "before its answer was complete")

	result, err := run(t, load(t, s.URL, `url: "${URL}", method: POST`), nil)
	if err != nil || !strings.Contains(result, "accepted the request (200 OK)") {
		t.Errorf("a side effect that happened gave %q, %v", result, err)
	}
}

func TestMarkdownStaysNearThePagesSize(t *testing.T) {
	for name, page := range map[string]string{
		"one wide cell": "<table><tr><th>" + strings.Repeat("w", 5000) + strings.Repeat("<tr><td>x", 1000),
		"one long row":  "<table><tr>" + strings.Repeat("<td>x", 1000) + strings.Repeat("<tr><td>x", 1000),
		"spans":         `<table><tr><td colspan="1000" rowspan="1000">x</table>`,
		"deep quotes":   strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>some words</p>", 1000),
		"many links":    strings.Repeat(`<a href="#b">some words</a> `, 1000),
	} {
		text := markdown(t.Context(), page, &url.URL{Scheme: "http", Host: "h", Path: "/" + strings.Repeat("p", 5000)})
		if text == "" || len(text) > 5*len(page) {
			t.Errorf("%s: %d bytes became %d", name, len(page), len(text))
		}
	}
	if text := markdown(t.Context(), "<p>start<!--"+strings.Repeat("x", maxPageBytes), &url.URL{}); text != "start\n\n[The page is cut off here, at 4 MiB of HTML.]" {
		t.Errorf("got %.100q", text)
	}
}
