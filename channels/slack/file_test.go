package slack_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakeslack"
)

func TestDownloadTellsAFileFromALoginPage(t *testing.T) {
	const page = "<!DOCTYPE html><p>mine"
	b := newBot(t)
	b.server.Say(fake.Message{Place: fake.DM(1), User: 1, Files: []fake.File{{Name: "a.html", Data: []byte(page)}}})
	size, refs := int64(len(page)), []string{b.server.FileURL("F0"), "F0"}
	for _, ref := range refs {
		if data, err := b.Download(t.Context(), ref, size, size); string(data) != page || err != nil {
			t.Errorf("%s: got %q, %v", ref, data, err)
		}
		if _, err := b.Download(t.Context(), ref, 1, size-1); !errors.Is(err, slack.ErrTooLarge) {
			t.Errorf("%s over the limit: %v", ref, err)
		}
	}
	b.server.ForbidFiles()
	for _, ref := range refs {
		for _, limit := range []int64{size, 1000} {
			if _, err := b.Download(t.Context(), ref, size, limit); !channels.Permanent(err) || !strings.Contains(err.Error(), "files:read") {
				t.Errorf("%s without the scope: %v", ref, err)
			}
		}
	}
}

func TestDownloadKeepsTheTokenFromOtherHosts(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer other.Close()
	b := newBot(t)
	b.server.Intercept(func(w http.ResponseWriter, _ fakeslack.Request) bool {
		w.Header().Set("Location", other.URL)
		w.WriteHeader(http.StatusFound)
		return true
	})
	for _, ref := range []string{other.URL, b.server.Channel().APIURL + "/redirect"} {
		if _, err := b.Download(t.Context(), ref, 0, 1000); !channels.Permanent(err) {
			t.Errorf("%s: %v", ref, err)
		}
	}
}
