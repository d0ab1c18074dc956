package memory

import (
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/model"
)

func TestImagesAreWithheldWithTheirResult(t *testing.T) {
	for role, want := range map[string]int{"staff": 1, "guest": 0} {
		result := model.Message{Role: model.RoleTool, Images: []model.Image{{Key: "chart"}}, Needs: [][]string{{"staff"}}}
		shown := visible([]model.Message{result}, chat.Asker{Roles: []string{role}})
		if got := len(shown[0].Images); got != want {
			t.Errorf("%s is shown %d images, want %d", role, got, want)
		}
	}
}
