package httptool

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/document"
)

func TestMain(m *testing.M) {
	document.Enter(os.Exit)
	m.Run()
}

func TestSloppyPageCostsOnlyItsConversion(t *testing.T) {
	// A parser opens each of the unclosed tags again in each paragraph.
	var page strings.Builder
	for i := range 300 {
		fmt.Fprintf(&page, `<p><font color="#%06x">note`, i)
	}
	page.WriteString(strings.Repeat("<p>a line of text", 20000))
	s := answering(t, http.StatusOK, "text/html", page.String())
	got, err := run(t, load(t, s.URL, `url: "${URL}"`), nil)
	if err != nil || !strings.Contains(got, "left as HTML: reading it takes more than") || !strings.Contains(got, "a line of text") {
		t.Errorf("got %.200q, %v", got, err)
	}
}

func TestJSONOfTooManyValuesIsNotDecoded(t *testing.T) {
	s := answering(t, http.StatusOK, "application/json", "["+strings.Repeat("{},", 400_000)+"{}]")
	_, err := run(t, load(t, s.URL, `url: "${URL}", pick: "response.body[0]"`), nil)
	wantFailure(t, err, verdict{code: "too_large"}, "so many values")
}
