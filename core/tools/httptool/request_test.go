package httptool

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/spool-bot/spool/config"
)

const secret = "hunter_two_hunter"

type args = map[string]any

// hit is a request as a server received it.
type hit struct {
	method, uri, body string
	header            http.Header
}

// server records what it receives.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	hits []hit
}

func unstarted(t *testing.T, handle http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.hits = append(s.hits, hit{r.Method, r.RequestURI, string(body), r.Header})
		s.mu.Unlock()
		if handle != nil {
			handle(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func serve(t *testing.T, handle http.HandlerFunc) *server {
	s := unstarted(t, handle)
	s.Start()
	return s
}

// take returns the requests received since the last call.
func (s *server) take() []hit {
	s.mu.Lock()
	defer s.mu.Unlock()
	hits := s.hits
	s.hits = nil
	return hits
}

// load returns a tool with the optional parameters a, b and c. In its settings, ${URL} is base and ${KEY} the secret.
func load(t *testing.T, base, settings string) *Tool {
	t.Helper()
	c, err := config.Parse("spool.yaml", []byte(`
models: {m: {provider: ollama, model: m}}
agents: {a: {tools: t}}
tools: {t: {type: http, description: d, params: {a: &any {optional: true}, b: *any, c: *any}, `+settings+"}}"),
		func(name string) (string, bool) { return map[string]string{"URL": base, "KEY": secret}[name], true })
	if err != nil {
		t.Fatal(err)
	}
	return New(c.Tools["t"])
}

func run(t *testing.T, tool *Tool, a args) (string, error) {
	return tool.Run(t.Context(), config.Vars{Args: a, User: config.UserVars{ID: "U1", Roles: []string{"x", "y"}}}, "key-1")
}

// verdict is what a caller can learn from an error.
type verdict struct {
	code                 string
	temporary, uncertain bool
}

func wantFailure(t *testing.T, err error, want verdict, text string) {
	t.Helper()
	var f interface {
		Code() string
		Temporary() bool
		Uncertain() bool
	}
	if !errors.As(err, &f) {
		t.Fatalf("got %v, want %+v", err, want)
	}
	if got := (verdict{f.Code(), f.Temporary(), f.Uncertain()}); got != want || !strings.Contains(err.Error(), text) {
		t.Errorf("got %+v %q, want %+v %q", got, err, want, text)
	}
	if strings.Contains(err.Error(), "127.0.0.1") || strings.Contains(err.Error(), "hunter") {
		t.Errorf("the error names an address or a credential: %v", err)
	}
}

func TestValuesAreEscapedForTheURL(t *testing.T) {
	s := serve(t, nil)
	for _, c := range []struct {
		settings string
		args     args
		want     string
	}{
		{`url: "${URL}/o/{{ args.a }}/x"`, args{"a": "../7?x={{ user.id }}#"}, "/o/..%2F7%3Fx=%7B%7B%20user.id%20%7D%7D%23/x"},
		{`url: "${URL}/café bar/100%/{{ args.a }}"`, args{"a": "a/b"}, "/caf%C3%A9%20bar/100%25/a%2Fb"},
		{`url: "${URL}/a%2Fb/{{ args.a }}"`, args{"a": "%2e%2e"}, "/a%2Fb/%252e%252e"},
		{`url: "${URL}/{{ args.a }}/{{ args.b }}"`, args{"a": 1300000000000000123, "b": 1e21}, "/1300000000000000123/1000000000000000000000"},
		{`url: "${URL}/?q=is:open {{ args.a }}&b={{ args.b }}&c={{ args.c }}#top"`, args{"a": "x&y=+", "c": ""}, "/?q=is:open%20x%26y%3D%2B&c="},
		{`url: "${URL}?v=1", query: {a: "{{ args.a }}", b: "{{ args.b }}", c: "in {{ args.c }}", n: 5, r: "{{ user.roles }}"}`,
			args{"a": []any{1, "x y"}}, "/?v=1&a=1&a=x%20y&c=in%20&n=5&r=x&r=y"},
	} {
		if _, err := run(t, load(t, s.URL, c.settings), c.args); err != nil {
			t.Fatal(err)
		}
		if got := s.take()[0].uri; got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.settings, got, c.want)
		}
	}
}

func TestBodies(t *testing.T) {
	const form = `headers: {content-type: application/x-www-form-urlencoded}, `
	s := serve(t, nil)
	for _, c := range []struct {
		settings          string
		args              args
		contentType, want string
	}{
		{`body: {id: "{{ args.a }}", gone: "{{ args.b }}", null: "{{ args.c }}", by: "user {{ user.id }}", n: [1.50, true, 007, "2"]}`,
			args{"a": 1300000000000000123, "c": nil}, jsonType, `{"by":"user U1","id":1300000000000000123,"n":[1.50,true,"007","2"],"null":null}`},
		{`body: "{{ args }}"`, args{"a": `<">`}, jsonType, `{"a":"<\">"}`},
		{`body: '{"q": "\"{{ args.a }}", "v": {{ args.a }}, "n": {{ args.b }}}'`, args{"a": `", "admin": "1`},
			jsonType, `{"q": "\"\", \"admin\": \"1", "v": "\", \"admin\": \"1", "n": null}`},
		{`body: "{{ args.a }}"`, args{"a": `{"a":1}`}, textType, `{"a":1}`},
		{`body: "{{ args.a }}"`, nil, "", ""},
		{form + `body: {a: "{{ args.a }}", b: "{{ args.b }}"}`, args{"a": "x&b=1"}, formType, "a=x%26b%3D1"},
		{form + `body: "a={{ args.a }}&b={{ args.b }}"`, args{"a": "x&b=1"}, formType, "a=x%26b%3D1"},
		{`headers: {Content-Type: text/xml}, body: "<a>{{ args.a }}</a>"`, args{"a": "</a>&"}, "text/xml", "<a>&lt;/a&gt;&amp;</a>"},
	} {
		if _, err := run(t, load(t, s.URL, `url: "${URL}", `+c.settings), c.args); err != nil {
			t.Fatal(err)
		}
		if got := s.take()[0]; got.body != c.want || got.header.Get("Content-Type") != c.contentType || got.method != http.MethodPost {
			t.Errorf("%s\ngot  %+v\nwant %s", c.settings, got, c.want)
		}
	}
}

func TestMultipartBody(t *testing.T) {
	s := serve(t, nil)
	if _, err := run(t, load(t, s.URL, `url: "${URL}", headers: {Content-Type: multipart/form-data}, body: {a: "{{ args.a }}"}`), args{"a": "x\r\n--y"}); err != nil {
		t.Fatal(err)
	}
	got := s.take()[0]
	req := httptest.NewRequest(got.method, "/", strings.NewReader(got.body))
	req.Header = got.header
	if value := req.FormValue("a"); value != "x\r\n--y" {
		t.Errorf("got %q", value)
	}
}

func TestHeadersAndAuth(t *testing.T) {
	s := serve(t, nil)
	for settings, want := range map[string]map[string]string{
		`auth: {bearer: "${KEY}"}`:                           {"Authorization": "Bearer " + secret, "Idempotency-Key": ""},
		`method: PUT, auth: {basic: {user: u, password: p}}`: {"Authorization": "Basic dTpw", "Idempotency-Key": "key-1"},
		`method: POST, headers: {idempotency-key: "{{ user.id }}", X-B: "{{ args.b }}", Cookie: "a={{ args.a }}"}`: {
			"Idempotency-Key": "U1", "X-B": "", "Cookie": "a=1%3B%20admin=1",
		},
	} {
		if _, err := run(t, load(t, s.URL, `url: "${URL}", `+settings), args{"a": "1; admin=1"}); err != nil {
			t.Fatal(err)
		}
		header := s.take()[0].header
		for name, value := range want {
			if _, sent := header[name]; header.Get(name) != value || sent != (value != "") {
				t.Errorf("%s: %s is %q, want %q", settings, name, header[name], value)
			}
		}
	}
}

func TestBadArgumentsSendNothing(t *testing.T) {
	s := serve(t, nil)
	for settings, values := range map[string][]any{
		`url: "${URL}/a/{{ args.a }}/b"`:               {nil, "", ".", "..", strings.Repeat("x", maxURLBytes)},
		`url: "${URL}/.{{ args.a }}"`:                  {"."},
		`url: "${URL}", headers: {X: "{{ args.a }}"}`:  {"a\r\nY: b", "\x00"},
		`url: "${URL}", body: {n: "{{ args.a * 2 }}"}`: {"x"},
		`url: "{{ args.a }}"`:                          {nil, 5, "example", "file:///x", "http://", strings.Replace(s.URL, "//", "//u:p@", 1)},
		`url: "${URL}{{ args.a }}"`:                    {"/x", "@x", "?", "#"},
	} {
		for _, value := range values {
			_, err := run(t, load(t, s.URL, settings), args{"a": value})
			wantFailure(t, err, verdict{code: "bad_argument"}, "")
		}
	}
	if hits := s.take(); len(hits) > 0 {
		t.Errorf("sent %+v", hits)
	}
}

func TestAnyTextStaysOneValue(t *testing.T) {
	tool := load(t, "http://shop.example", `url: "${URL}/é/{{ args.a }}/x?p={{ args.a }}", query: {q: "{{ args.a }}"}, body: '{"s": "{{ args.a }}"}'`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`./%2eF?#&=+ "\{}@:;`)))).Draw(t, "text")
		req, err := tool.request(config.Vars{Args: args{"a": text}}, "")
		if refused := text == "" || text == "." || text == ".."; refused || err != nil {
			if refused != (err != nil) {
				t.Fatalf("got %v", err)
			}
			return
		}
		sent, _ := url.Parse(req.url.String())
		segments, query := strings.Split(sent.EscapedPath(), "/"), sent.Query()
		segment, _ := url.PathUnescape(segments[2])
		var body map[string]string
		_ = json.Unmarshal(req.body, &body)
		if len(segments) != 4 || segment != text || len(query) != 2 || query.Get("p") != text || query.Get("q") != text || len(body) != 1 || body["s"] != text {
			t.Fatalf("sent %s %s", sent, req.body)
		}
	})
}
