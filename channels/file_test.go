package channels

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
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
