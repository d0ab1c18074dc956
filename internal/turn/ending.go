package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/builtin"
	"github.com/spool-bot/spool/internal/store"
)

// finish ends the turn with its answer or, given a cause, with a notice of why there is none.
func (u *run) finish(post chat.Post, out core.Output, cause error) error {
	done := u.closeJournal()
	end := store.Ending{Outcome: store.Answered, Messages: out.Messages}
	if cause == nil {
		post.Text, cause = u.present(out)
		for _, step := range u.steps {
			if reason, marked := builtin.MarkedFailed(step); marked {
				end.Outcome, end.Detail = store.Failed, "marked by the agent: "+reason
			}
		}
	}
	if cause != nil {
		post.Text, end = u.apologise(out.Messages, done, cause)
	}
	err := u.commit(func(ctx context.Context, c store.Claim, p store.Progress) error {
		return u.Queue.Finish(ctx, c, p, end)
	}, post)
	switch {
	case err != nil:
	case end.Outcome == store.Failed:
		u.log(slog.LevelError, "turn failed", "err", end.Detail)
	default:
		u.log(slog.LevelInfo, "turn "+string(end.Outcome), "took", u.clock.worked().Round(time.Millisecond), "tokens", u.usage.Tokens())
	}
	return err
}

// closeJournal marks each side effect that was cut short as unknown, and returns the names of those that were done.
func (u *run) closeJournal() (done []string) {
	steps := slices.Collect(maps.Values(u.steps))
	journal.Sort(steps)
	for _, step := range steps {
		switch {
		case step.Call == nil || !step.Call.Effect:
		case step.Call.Outcome == journal.Done:
			done = append(done, step.Call.Tool)
		case step.Call.Outcome == journal.Intended:
			call := *step.Call
			call.Outcome = journal.Unknown
			step.Call, step.Ended = &call, time.Now()
			u.Note(step)
		}
	}
	return done
}

// present returns an answer as the chat shows it.
func (u *run) present(out core.Output) (string, error) {
	cfg := u.Config.Agents[u.claim.Agent]
	switch {
	case out.Cut:
		return closeFence(out.Text) + "\n\n" + string(u.Config.Messages.CutOff), nil
	case cfg.OutputSchema == nil:
		return out.Text, nil
	case cfg.Reply == nil:
		var pretty bytes.Buffer
		err := json.Indent(&pretty, []byte(out.Text), "", "  ")
		return "```json\n" + pretty.String() + "\n```", err
	}
	vars := tools.Call{Scope: u.scope}.Vars()
	var err error
	if vars.Output, err = schema.Decode(out.Text); err != nil {
		return "", err
	}
	text, err := cfg.Reply.Text(vars)
	if err != nil {
		return "", fmt.Errorf("%w: %w", failure("my reply template does not fit the answer"), err)
	}
	return text, nil
}

// closeFence ends a code block that the text leaves open.
func closeFence(text string) string {
	if strings.Count("\n"+text, "\n```")%2 == 1 {
		return text + "\n```"
	}
	return text
}

// apologise returns the notice and the ending of a turn without an answer.
func (u *run) apologise(messages []model.Message, done []string, cause error) (notice string, end store.Ending) {
	say, id := u.Config.Messages, string(u.claim.ID)
	end = store.Ending{Outcome: store.Failed, Detail: u.Config.Scrub(cause.Error())}
	note := "[This turn failed before it could answer."
	spent, overBudget := errors.AsType[spentError](cause)
	switch {
	case errors.Is(cause, store.ErrStopped):
		notice, end, note = say.Stopped.With("turn", id), store.Ending{Outcome: store.Stopped}, "[The user stopped this turn."
	case overBudget:
		notice = say.BudgetSpent.With("budget", string(spent), "turn", id)
	default:
		notice = say.Failed.With("reason", chat.Literal(core.Reason(cause)), "turn", id)
	}
	if len(done) > 0 {
		notice += "\n" + say.AlreadyDone.With("tools", names(done))
		note += " Already done: " + strings.Join(done, ", ") + "."
	}
	// A question that only made the model fail is forgotten, or it could do so in every later turn.
	if end.Outcome == store.Stopped || u.calledTools() {
		if len(messages) == 0 {
			messages = []model.Message{{Role: model.RoleUser, Text: u.claim.Input}}
		}
		end.Messages = append(slices.Clip(messages), model.Message{Role: model.RoleAssistant, Text: note + "]"})
	}
	return notice, end
}

func (u *run) calledTools() bool {
	for _, step := range u.steps {
		if step.Call != nil {
			return true
		}
	}
	return false
}
