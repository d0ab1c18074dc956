package app

import (
	"io"
	"log/slog"
	"sync"

	"github.com/spool-bot/spool/config"
)

// Log is a log that no known secret reaches.
type Log struct {
	*slog.Logger
	level slog.LevelVar
	out   io.Writer

	mu sync.Mutex
	// configs is the latest few. A secret that was replaced may still be in use by a running turn.
	configs []*config.Config
}

// NewLog returns a log in the config's format.
func NewLog(cfg *config.Config, w io.Writer, level slog.Level) *Log {
	l := &Log{out: w, configs: []*config.Config{cfg}}
	l.level.Set(level)
	if options := (&slog.HandlerOptions{Level: &l.level}); cfg.Log.Format == "json" {
		l.Logger = slog.New(slog.NewJSONHandler(l, options))
	} else {
		l.Logger = slog.New(slog.NewTextHandler(l, options))
	}
	return l
}

// NewLogger is [NewLog] for a config that is never reloaded.
func NewLogger(cfg *config.Config, w io.Writer, level slog.Level) *slog.Logger {
	return NewLog(cfg, w, level).Logger
}

// learn adds a config's secrets to those that are known.
func (l *Log) learn(cfg *config.Config) {
	const kept = 8
	l.mu.Lock()
	defer l.mu.Unlock()
	l.configs = append(l.configs[max(0, len(l.configs)-kept):], cfg)
}

// Scrub takes the known secrets out of a text.
func (l *Log) Scrub(text string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, cfg := range l.configs {
		text = cfg.Scrub(text)
	}
	return text
}

// Write relies on slog writing each record whole.
func (l *Log) Write(record []byte) (int, error) {
	_, err := io.WriteString(l.out, l.Scrub(string(record)))
	return len(record), err
}
