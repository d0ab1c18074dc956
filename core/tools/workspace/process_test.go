package workspace

import (
	"fmt"
	"slices"
	"testing"

	"github.com/spool-bot/spool/core/chat"
)

func TestEachPersonLeavesRoomForOthersCommands(t *testing.T) {
	var table processTable
	var started []int
	for _, person := range []string{"first", "second", "third"} {
		before := len(table.all)
		for n := range maxRunning {
			_ = table.add(&process{person: person, thread: chat.ThreadID(fmt.Sprint(person, n))})
		}
		started = append(started, len(table.all)-before)
	}
	if want := []int{48, 12, 3}; !slices.Equal(started, want) {
		t.Errorf("three people started %v commands, want %v", started, want)
	}
}
