package app

import (
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/spool-bot/spool/config"
)

// Log is a log that no known secret reaches.
type Log struct {
	*slog.Logger
	level slog.LevelVar
	out   io.Writer

	mu sync.Mutex
	// inUse is the first config, and those that may have work running.
	// Recent is the last few others, whose errors may be yet to come.
	inUse, recent []*config.Config
}

// NewLog returns a log in the config's format.
func NewLog(cfg *config.Config, w io.Writer, level slog.Level) *Log {
	l := &Log{out: w, inUse: []*config.Config{cfg}}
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

// learn has a config's secrets known until a while after it is released.
func (l *Log) learn(cfg *config.Config) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inUse = append(l.inUse, cfg)
}

// release is called once for each call of learn.
func (l *Log) release(cfg *config.Config) {
	const kept = 8
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.inUse, cfg)
	l.inUse = slices.Delete(l.inUse, i, i+1)
	l.recent = append(l.recent[max(0, len(l.recent)-kept):], cfg)
}

// Scrub takes the known secrets out of a text.
func (l *Log) Scrub(text string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, cfg := range slices.Concat(l.inUse, l.recent) {
		text = cfg.Scrub(text)
	}
	return text
}

// Write relies on slog writing each record whole.
func (l *Log) Write(record []byte) (int, error) {
	_, err := io.WriteString(l.out, l.Scrub(string(record)))
	return len(record), err
}
