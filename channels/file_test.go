package channels

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestUploadName(t *testing.T) {
	for _, c := range []struct{ name, mediaType, want string }{
		{"répört 1.pdf", "application/pdf", "répört 1.pdf"},
		{"", "", "file"},
		{"chart", "image/png", "chart.png"},
		{"a.JPEG", "image/jpeg", "a.JPEG"},
		{"a.png", "image/jpeg", "a.png.jpg"},
		{"../a\"\r\nb.txt", "", ".._a___b.txt"},
		{"x" + strings.Repeat("é", 200) + ".md", "", "x" + strings.Repeat("é", 58) + ".md"},
		{"a." + strings.Repeat("b", 200), "", "a." + strings.Repeat("b", 118)},
	} {
		if got := UploadName(c.name, c.mediaType); got != c.want {
			t.Errorf("%q as %q is %q, want %q", c.name, c.mediaType, got, c.want)
		}
	}
}

func TestReadFileKeepsToItsLimitWhateverTheHeaderSays(t *testing.T) {
	read := func(status int, limit int64) ([]byte, error) {
		return ReadFile(&http.Response{StatusCode: status, ContentLength: -1, Body: io.NopCloser(strings.NewReader("four"))}, limit)
	}
	if data, err := read(http.StatusOK, 4); string(data) != "four" || err != nil {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if _, err := read(http.StatusOK, 3); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
	for status, permanent := range map[int]bool{404: true, 429: false, 502: false} {
		if _, err := read(status, 4); err == nil || Permanent(err) != permanent {
			t.Errorf("status %d: %v", status, err)
		}
	}
}

func TestADownloadMayBeSlowButMayNotStall(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n"
	for name, c := range map[string]struct {
		pieces []string
		want   error
	}{
		"slow":        {[]string{head, "f", "o", "u", "r"}, nil},
		"no answer":   {nil, errStalled},
		"half a body": {[]string{head, "fo"}, errStalled},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			defer far.Close()
			go func() {
				_, _ = http.ReadRequest(bufio.NewReader(far))
				for _, piece := range c.pieces {
					time.Sleep(stallTimeout - time.Second)
					_, _ = io.WriteString(far, piece)
				}
			}()
			ctx, cancel := context.WithTimeout(t.Context(), TransferTimeout)
			defer cancel()
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://files.test/", nil)
			pipe := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}
			resp, err := Impatient(pipe).RoundTrip(req)
			if err == nil {
				_, err = ReadFile(resp, 4)
			}
			if !errors.Is(err, c.want) || Permanent(err) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		})
	}
}
