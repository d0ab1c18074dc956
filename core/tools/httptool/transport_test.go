package httptool

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/config"
)

// trust makes a tool accept a test server's certificate.
func trust(tool *Tool, s *server) {
	settings := s.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	settings.NextProtos = nil
	tool.trusted.(*http.Transport).TLSClientConfig = settings
}

func TestSideEffectIsNeverResent(t *testing.T) {
	for _, settings := range []string{"method: POST, body: {a: 1}", "method: POST", "method: DELETE", "idempotent: false"} {
		for _, h2 := range []bool{false, true} {
			var drop atomic.Bool
			s := unstarted(t, func(w http.ResponseWriter, r *http.Request) {
				if drop.Load() {
					panic(http.ErrAbortHandler)
				}
				_, _ = io.WriteString(w, r.Proto)
			})
			s.EnableHTTP2 = h2
			if h2 {
				s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
			}
			s.StartTLS()
			tool := load(t, s.URL, `url: "${URL}", `+settings)
			trust(tool, s)
			if proto, err := run(t, tool, nil); proto != "HTTP/1.1" {
				t.Fatalf("got %q, %v", proto, err)
			}
			drop.Store(true)
			_, err := run(t, tool, nil)
			wantFailure(t, err, verdict{"network", true, true}, "closed the connection")
			if hits := s.take(); len(hits) != 2 {
				t.Errorf("%s: 2 calls arrived %d times", settings, len(hits))
			}
		}
	}
}

func TestFailuresBeforeSendingAreCertain(t *testing.T) {
	s := unstarted(t, nil)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	tool := load(t, s.URL, `method: POST, url: "${URL}/${KEY}"`)
	_, err := run(t, tool, nil)
	wantFailure(t, err, verdict{code: "network"}, "certificate")
	s.Close()
	_, err = run(t, tool, nil)
	wantFailure(t, err, verdict{code: "network", temporary: true}, "refused")
}

func TestCancelAfterSendingIsUncertain(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := load(t, s.URL, `method: POST, url: "${URL}"`).Run(ctx, config.Vars{}, "")
	wantFailure(t, err, verdict{code: "canceled", uncertain: true}, "")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("%v does not wrap the context's error", err)
	}
}

// The addresses are only values here: nothing is dialled.
func TestGuardAdmitsOnlyPublicAddresses(t *testing.T) {
	for host := range strings.FieldsSeq(`127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
		255.255.255.255 [::1] [::] [fe80::1] [fe80::1%eth0] [fd00::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::]`) {
		for _, network := range []string{"tcp4", "tcp6"} {
			if guard()(network, host+":80", nil) == nil {
				t.Errorf("%s is admitted", host)
			}
		}
	}
	for _, address := range []string{"93.184.216.34:8443", "[2606:2800:220:1::1]:443"} {
		if err := guard()("tcp4", address, nil); err != nil {
			t.Error(err)
		}
	}
}

func TestChosenHostIsGuarded(t *testing.T) {
	s := serve(t, nil)
	host := strings.TrimPrefix(s.URL, "http://")
	for settings, value := range map[string]string{
		`url: "{{ args.a }}"`:          s.URL,
		`url: "{{ args.a }}/x"`:        s.URL,
		`url: "http://{{ args.a }}/x"`: strings.Replace(host, "127.0.0.1", "localhost", 1),
	} {
		_, err := run(t, load(t, "", settings), args{"a": value})
		wantFailure(t, err, verdict{code: "blocked_address"}, "private")
	}
	if hits := s.take(); len(hits) > 0 {
		t.Errorf("sent %+v", hits)
	}
}

func TestChosenHostGetsNoCredential(t *testing.T) {
	s := serve(t, nil)
	tool := load(t, "", `url: "{{ args.a }}", auth: {bearer: "${KEY}"}, headers: {X-A: "${KEY}", X-Api-Key: short, Accept: text/html}, query: {k: "${KEY}", n: 1}`)
	tool.guarded = tool.trusted // the test's server stands in for a public one
	if _, err := run(t, tool, args{"a": s.URL + "/a b?x=1#top"}); err != nil {
		t.Fatal(err)
	}
	got := s.take()[0]
	if got.uri != "/a%20b?x=1&n=1" || got.header.Get("Accept") != "text/html" || got.header.Get("Authorization")+got.header.Get("X-A")+got.header.Get("X-Api-Key") != "" {
		t.Errorf("sent %+v", got)
	}
}

// redirector answers /CODE with a redirect to target.
func redirector(t *testing.T, target string) *server {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if code, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			http.Redirect(w, r, target, code)
			return
		}
		_, _ = io.WriteString(w, "arrived")
	})
}

func TestRedirectsOnOneHost(t *testing.T) {
	const post, put = "method: POST, body: {a: 1}", "method: PUT, body: {a: 1}, idempotent: true"
	s := redirector(t, "/end")
	for _, c := range []struct {
		settings string
		code     int
		// second is the method and body of the request that follows, if one does.
		second string
	}{
		{"method: GET", 301, "GET"}, {"method: GET", 307, "GET"}, {"idempotent: false", 302, ""},
		{post, 301, ""}, {post, 302, ""}, {post, 303, "GET"}, {post, 307, ""}, {post, 308, ""},
		{put, 301, ""}, {put, 308, `PUT{"a":1}`},
	} {
		result, err := run(t, load(t, s.URL, `url: "${URL}/{{ args.a }}", auth: {bearer: "${KEY}"}, `+c.settings), args{"a": c.code})
		hits := s.take()
		if c.second == "" {
			wantFailure(t, err, verdict{code: "redirect"}, strconv.Itoa(c.code))
			if len(hits) != 1 {
				t.Errorf("%+v: followed", c)
			}
		} else if result != "arrived" || hits[1].method+hits[1].body != c.second || hits[1].header.Get("Authorization") == "" {
			t.Errorf("%+v: got %q, %v after %+v", c, result, err, hits)
		}
	}
	_, err := run(t, load(t, redirector(t, "/302").URL, `url: "${URL}/302"`), nil)
	wantFailure(t, err, verdict{code: "redirect"}, "more than 10")
}

func TestRedirectToAnotherHost(t *testing.T) {
	other := serve(t, nil)
	s := redirector(t, other.URL)
	tool := load(t, s.URL, `url: "${URL}/302?k=${KEY}", auth: {bearer: "${KEY}"}, headers: {X-Shop: s, Accept: text/html}`)
	_, err := run(t, tool, nil)
	wantFailure(t, err, verdict{code: "blocked_address"}, "")

	result, err := run(t, load(t, s.URL, `url: "${URL}/303", method: POST`), nil)
	if err != nil || !strings.Contains(result, "accepted the request (303 See Other)") {
		t.Errorf("a side effect that happened gave %q, %v", result, err)
	}
	_, err = run(t, load(t, s.URL, `url: "${URL}/307", body: {k: "${KEY}"}, idempotent: true`), nil)
	wantFailure(t, err, verdict{code: "redirect"}, "the body is not sent")
	if hits := other.take(); len(hits) > 0 {
		t.Fatalf("sent %+v", hits)
	}

	tool.guarded = tool.trusted // the test's server stands in for a public one
	if _, err := run(t, tool, nil); err != nil {
		t.Fatal(err)
	}
	if header := other.take()[0].header; header.Get("Accept") != "text/html" || header.Get("Authorization")+header.Get("X-Shop")+header.Get("Referer") != "" {
		t.Errorf("sent %v", header)
	}
}
