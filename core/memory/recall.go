package memory

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/label"
)

// blockAbove is the window above which old exchanges leave in blocks. Between
// two blocks each request starts as the last one did, which providers cache.
const blockAbove = 20

const withheld = `{"ok":false,"error":"withheld","message":"This result is not shown to the person who is asking now."}`

// Memory is one agent's view of the threads in a store.
type Memory struct {
	Store Store
	// Window is the most earlier turns that are recalled.
	Window int
	// Summarizer, if set, folds the turns that leave the window into a summary.
	Summarizer model.Caller
	// Room is the Summarizer's context window, in tokens. Turns also leave the window when they fill half of it.
	Room int
	Log  *slog.Logger
}

// Recollection is what is remembered of a thread.
type Recollection struct {
	// Summary introduces and holds the summary, or is empty.
	Summary string
	// Exchanges are whole, and oldest first.
	Exchanges [][]model.Message
}

// Recall returns what the asker of a turn may see of its thread. Any summarising is charged to meter.
func (m *Memory) Recall(ctx context.Context, thread chat.ThreadID, turn chat.TurnID, asker chat.Asker, meter model.Meter) (Recollection, error) {
	span, err := m.Store.Span(ctx, thread)
	if err != nil {
		return Recollection{}, fmt.Errorf("%w: %w", ErrStore, err)
	}
	start := windowStart(span, m.Window)
	from := start
	if m.Summarizer != nil {
		start = max(start, span.Summary.Upto)
		from = max(span.First, span.Summary.Upto, start-min(start, maxFold))
	}
	exchanges, err := m.Store.Exchanges(ctx, thread, from, span.End+1)
	if err != nil {
		return Recollection{}, fmt.Errorf("%w: %w", ErrStore, err)
	}
	var r Recollection
	if m.Summarizer != nil {
		var summary string
		summary, exchanges = m.fold(ctx, thread, span, exchanges, start, meter)
		if summary != "" {
			r.Summary = "[Summary of the conversation before this point]\n" + summary
		}
	}
	for i, e := range exchanges {
		// A turn that is retried tells its calls again, and they would seem to have been made twice.
		retold := e.Turn != "" && (e.Turn == turn || slices.ContainsFunc(exchanges[i+1:], func(later Exchange) bool { return later.Turn == e.Turn }))
		if !retold {
			r.Exchanges = append(r.Exchanges, visible(e.Messages, asker))
		}
	}
	return r, nil
}

// windowStart returns the number of the oldest turn in the window.
func windowStart(span Span, window int) uint64 {
	size, block := uint64(max(window, 0)), uint64(1)
	if size > blockAbove {
		block = size / 4
	}
	over := max(span.End-span.First, size) - size
	return span.First + (over+block-1)/block*block
}

// visible replaces, in place, the results that need a role which the asker lacks, and drops their images.
// The reasoning that follows one goes too: it may quote the result, and no chat has shown it.
func visible(messages []model.Message, asker chat.Asker) []model.Message {
	tainted := false
	for i, m := range messages {
		if !label.Visible(m.Needs, asker) {
			messages[i].Text, messages[i].Images = withheld, nil
			tainted = true
		}
		if tainted {
			messages[i].Opaque = nil
		}
	}
	return messages
}

// Cleared reports whether someone may see a result with these [model.Message.Needs].
//
// Deprecated: [Memory.Recall] and the tools package withhold what an asker may not see.
func Cleared(asker chat.Asker, needs [][]string) bool { return label.Visible(needs, asker) }
