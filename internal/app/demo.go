package app

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spool-bot/spool/internal/kind"
)

//go:embed demo
var demoFiles embed.FS

// DemoNotice tells the user of [Demo] what they are talking to.
const DemoNotice = `No model is set up, so this is a fixed script, not an AI. The queue, memory and
delegation behind it are the real ones. Try:

  My name is Ada.
  Is invoice 42 paid?
  What is my name?

To talk to a model, set OPENAI_API_KEY or ANTHROPIC_API_KEY. For a local one, set
OPENAI_BASE_URL=http://localhost:11434/v1 and SPOOL_MODEL to its name.

`

// Demo is [Chat] with the built-in script. It leaves nothing behind.
func Demo(ctx context.Context, kinds kind.Catalog, o ChatOptions, log *slog.Logger) (err error) {
	dir, err := os.MkdirTemp("", "spool-demo")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, demoFiles); err != nil {
		return err
	}
	cfg, err := kinds.Types().Load(filepath.Join(dir, "demo", "spool.yaml"))
	if err != nil {
		return err
	}
	return Chat(ctx, kinds, cfg, o, log)
}
