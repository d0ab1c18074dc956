package kind

import (
	"context"
	"log/slog"
	"strings"
)

// Report takes what a probe finds for doctor. A fix may be empty if the problem's text gives it.
type Report interface {
	// OK notes something that works.
	OK(fact string)
	// Warn notes something that Spool can work without.
	Warn(problem, fix string)
	// Fail notes something that does not work.
	Fail(problem, fix string)
}

// ReportLog returns a log whose warnings go to a report, each with the same fix.
func ReportLog(r Report, fix string) *slog.Logger { return slog.New(warnings{r, fix}) }

// warnings is a [slog.Handler] that passes a log's warnings to a report.
type warnings struct {
	report Report
	fix    string
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	words := []string{record.Message}
	for attr := range record.Attrs {
		words = append(words, "("+attr.String()+")")
	}
	w.report.Warn(strings.Join(words, " "), w.fix)
	return nil
}
