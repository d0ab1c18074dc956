package channels

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestWhatEachClassAllows(t *testing.T) {
	// Unsent, Permanent, BadMarkup, Gone.
	for class, want := range map[Class][4]bool{
		Unknown:   {},
		Unsent:    {true},
		Refused:   {true, true},
		BadMarkup: {true, true, true},
		Gone:      {true, true, false, true},
	} {
		e := &Error{Class: class, Err: io.EOF}
		if got := [4]bool{e.Unsent(), Permanent(fmt.Errorf("send: %w", e)), e.BadMarkup(), e.Gone()}; got != want || !errors.Is(e, io.EOF) {
			t.Errorf("class %d: got %v, want %v", class, got, want)
		}
	}
}

func TestTransportTellsUnsentFromUnknownAndDropsTheURL(t *testing.T) {
	hangUp := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	cutting, untrusted, closed := httptest.NewServer(hangUp), httptest.NewUnstartedServer(hangUp), httptest.NewServer(hangUp)
	defer cutting.Close()
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed.Close()

	for name, c := range map[string]struct {
		url   string
		proxy *url.URL
		want  Class
	}{
		"cut connection":  {cutting.URL, nil, Unknown},
		"closed port":     {closed.URL, nil, Unsent},
		"closed proxy":    {cutting.URL, &url.URL{Scheme: "http", Host: closed.Listener.Addr().String()}, Unsent},
		"bad certificate": {untrusted.URL, nil, Unsent},
	} {
		transport := NewTransport()
		transport.Proxy = http.ProxyURL(c.proxy)
		resp, err := (&http.Client{Transport: transport}).Post(c.url+"/botSECRET/send", "", nil)
		if err == nil {
			resp.Body.Close()
			t.Fatalf("%s: the request succeeded", name)
		}
		if e := Transport(err); e.Class != c.want || strings.Contains(e.Error(), "SECRET") {
			t.Errorf("%s: got class %d, want %d: %v", name, e.Class, c.want, e)
		}
	}
}
