package setup

import (
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/fake/fakemodel"
	"github.com/spool-bot/spool/internal/fake/faketelegram"
)

func TestTheProvidersChatModelsAreOffered(t *testing.T) {
	model, telegram := fakemodel.New(t), faketelegram.New(t)
	model.List(
		fakemodel.Listed{ID: "older", Created: 1}, fakemodel.Listed{ID: "newer", Created: 2},
		fakemodel.Listed{ID: "ended", Created: 3, Shutdown: "2020-01-01"}, fakemodel.Listed{ID: "text-embedding", Created: 4},
	)
	o := Options{
		Platform: "telegram", Token: telegram.Secrets()[0], APIURL: telegram.URL(), Allow: "1",
		Provider: "openai", BaseURL: model.URL(), APIKey: fakemodel.Key, Verify: true,
	}
	for answer, want := range map[string]string{"2": "older", "unlisted": "unlisted", "": ""} {
		d := newDesk(t)
		if got := d.succeeds(o, answer).Models["main"].Model; got != want {
			t.Errorf("the answer %q gives the model %q, want %q", answer, got, want)
		}
		d.shows("1) newer", "2) older", "!ended", "!text-embedding")
	}

	d := newDesk(t)
	if got := d.succeeds(o).Models["main"].Model; got != "" || !strings.Contains(d.read(DefaultPath), `# model: "newer"`) {
		t.Errorf("without a terminal it wrote\n%s", d.read(DefaultPath))
	}
	d.shows("newer is picked", "newer answers")
}
