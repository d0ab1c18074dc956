package anthropic_test

import (
	"context"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/model"
)

// album gives each key's own bytes, but for the key "gone".
type album struct{}

func (album) Image(_ context.Context, key string) (string, []byte, error) {
	return "image/png", []byte(strings.TrimPrefix(key, "gone")), nil
}

func TestImagesStandAheadOfTheirText(t *testing.T) {
	a := newAPI(t)
	a.cfg.Vision = true
	question := model.Message{Role: model.RoleUser, Text: "look", Images: []model.Image{{Key: "abc"}, {Key: "gone"}}}
	_, sent, _ := a.call(t, model.Request{Current: []model.Message{question}, Images: album{}})
	const want = `"content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YWJj"}},{"type":"text","text":"look\n[The image gone is not shown`
	if !strings.Contains(sent, want) {
		t.Errorf("sent %s", sent)
	}
}
