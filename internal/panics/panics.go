// Package panics keeps a panic within the piece of work in which it began.
//
// Code that may run under [Recover] or [Catch] must release its locks with defer.
package panics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Site is a kind of work that a panic may cost. It is a label of the metric.
type Site string

// The kinds of work in which a panic is recovered.
const (
	Tool     Site = "tool"
	Model    Site = "model"
	Turn     Site = "turn"
	Event    Site = "event"
	Preview  Site = "preview"
	Post     Site = "post"
	Schedule Site = "schedule"
)

// Sites returns every site.
func Sites() []Site { return []Site{Tool, Model, Turn, Event, Preview, Post, Schedule} }

// recovered does not wrap the panic's value. If that is an error, what it says of the work's outcome cannot be trusted.
type recovered struct{ text string }

func (r recovered) Error() string { return r.text }

// Is reports whether an error stands for a panic.
func Is(err error) bool { return errors.As(err, new(recovered)) }

type reporterKey struct{}

type reporter struct {
	log   *slog.Logger
	count func(Site)
}

// ReportTo returns a context under which panics are logged to log and passed to count.
// Under any other context they go to the default logger.
func ReportTo(ctx context.Context, log *slog.Logger, count func(Site)) context.Context {
	return context.WithValue(ctx, reporterKey{}, reporter{log, count})
}

// Recover is deferred. It ends a panic and reports it with its stack. It then sets *err, unless err is nil.
// The function that deferred it returns its other results as they stand, which is zero for those without a name.
func Recover(ctx context.Context, site Site, err *error) {
	value := recover()
	if value == nil {
		return
	}
	to, found := ctx.Value(reporterKey{}).(reporter)
	if !found {
		to = reporter{slog.Default(), func(Site) {}}
	}
	to.log.Error("recovered from a panic", "site", site, "panic", fmt.Sprint(value), "stack", string(debug.Stack()))
	to.count(site)
	if err != nil {
		*err = recovered{fmt.Sprintf("the %s panicked: %v", site, value)}
	}
}

// Catch returns the error of work, or one that stands for its panic.
func Catch(ctx context.Context, site Site, work func() error) (err error) {
	defer Recover(ctx, site, &err)
	return work()
}
