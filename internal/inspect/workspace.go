package inspect

import (
	"context"
	"fmt"
	"os"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools/workspace"
)

// hasStrayWorkspace reports whether a thread that the store does not have is left with a folder, as after an erasure
// that was interrupted. The daemon's store cannot tell that of a terminal's thread, so those never count.
func (s *session) hasStrayWorkspace(thread chat.ThreadID) bool {
	if s.User != "" || chat.ParseAddress(string(thread)).Channel == config.Terminal {
		return false
	}
	_, err := os.Stat(workspace.Path(s.dataDir, thread))
	return err == nil
}

// eraseWorkspace removes the folder of a thread that an erasure has left nothing of.
// Files have no owner, so that of a thread which lives on is only named.
func (s *session) eraseWorkspace(ctx context.Context, thread chat.ThreadID) error {
	path := workspace.Path(s.dataDir, thread)
	if _, err := os.Stat(path); err == nil && s.User != "" {
		for _, err := range s.store.Survey(ctx, thread, "") {
			if err == nil {
				_, err = fmt.Fprintf(s.out, "thread %s keeps its files, as others have spoken in it: %s\n", printable(string(thread)), path)
			}
			return err
		}
	}
	return workspace.Remove(s.dataDir, thread)
}
