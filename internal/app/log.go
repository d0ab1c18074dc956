package app

import (
	"io"
	"log/slog"

	"github.com/spool-bot/spool/config"
)

// NewLogger returns a log in the config's format that no known secret reaches.
func NewLogger(cfg *config.Config, w io.Writer, level slog.Level) *slog.Logger {
	w, options := scrubber{w, cfg}, &slog.HandlerOptions{Level: level}
	if cfg.Log.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// scrubber relies on slog writing each record whole.
type scrubber struct {
	w   io.Writer
	cfg *config.Config
}

func (s scrubber) Write(record []byte) (int, error) {
	_, err := io.WriteString(s.w, s.cfg.Scrub(string(record)))
	return len(record), err
}
