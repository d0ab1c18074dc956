package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/builtin"
	"github.com/spool-bot/spool/internal/store"
)

// finish ends the turn with its answer or, given a cause, with a notice of why there is none.
func (u *run) finish(post chat.Post, out core.Output, cause error) error {
	done, unknown := u.closeJournal()
	end := store.Ending{Outcome: store.Answered, Messages: out.Messages}
	if cause == nil {
		post.Text, cause = u.present(out)
		for _, step := range u.steps {
			if reason, marked := builtin.MarkedFailed(step); marked {
				end.Outcome, end.Detail = store.Failed, "marked by the agent: "+reason
				if u.silent(out) { // A failure is always posted.
					out.Text = u.Config.Messages.Failed.With("reason", chat.Literal(reason), "turn", string(u.claim.ID)) + u.traceLink()
					post.Text = out.Text
				}
			}
		}
	}
	if cause != nil {
		post.Text, end = u.apologise(out.Messages, done, unknown, cause)
	}
	if cause == nil {
		u.admitUnseen()
	}
	if end.Outcome != store.Stopped {
		u.attach(&post)
	}
	if cause == nil && u.silent(out) && len(post.Files) > 0 {
		post.Text = ""
	} else if cause == nil && u.silent(out) {
		if len(done)+len(unknown) == 0 {
			end.Messages = nil
		}
		return u.end(end, nil)
	}
	return u.end(end, cause, post)
}

// end commits an ending, with the posts that tell of it. The cause is what kept the turn from an answer, if anything did.
func (u *run) end(end store.Ending, cause error, posts ...chat.Post) error {
	if len(posts) > 0 {
		end.Reply, end.Files = u.Config.Scrub(posts[0].Text), posts[0].Files
	}
	var tally store.Tally
	err := u.commit(func(ctx context.Context, c store.Claim, p store.Progress) error {
		tally = p.Tally
		return u.Queue.Finish(ctx, c, p, end)
	}, posts...)
	if err != nil {
		return err
	}
	u.observeEnd(end, tally, cause)
	if end.Outcome == store.Failed {
		u.log(slog.LevelError, "turn failed", "err", end.Detail)
	} else {
		u.log(slog.LevelInfo, "turn "+string(end.Outcome), "took", u.clock.worked().Round(time.Millisecond), "tokens", u.usage.Tokens())
	}
	return nil
}

// traceLink returns the line that leads from an error notice to the turn's page in the console, or "".
func (u *run) traceLink() string {
	if u.Config.PublicURL == "" || !u.Config.Console.Enabled || u.claim.Sender.Visitor() {
		return ""
	}
	return "\n" + u.Config.Messages.Trace.With("url", u.Config.PublicURL+"/console/turns/"+string(u.claim.ID))
}

// closeJournal marks each side effect that was cut short as unknown, and returns the names of the side effects by outcome.
func (u *run) closeJournal() (done, unknown []string) {
	for _, step := range u.sortedSteps() {
		switch {
		case step.Call == nil || !step.Call.Effect:
		case step.Call.Outcome == journal.Done:
			done = append(done, step.Call.Tool)
		case step.Call.Outcome == journal.Intended:
			call := *step.Call
			call.Outcome, call.Result = journal.Unknown, tools.Interrupted()
			step.Call, step.Ended = &call, time.Now()
			u.Note(step)
			fallthrough
		case step.Call.Outcome == journal.Unknown:
			unknown = append(unknown, step.Call.Tool)
		}
	}
	return done, unknown
}

// present returns an answer as the chat shows it.
func (u *run) present(out core.Output) (string, error) {
	cfg := u.Config.Agents[out.Agent]
	switch {
	case out.Cut:
		return closeFence(out.Text) + "\n\n" + string(u.Config.Messages.CutOff), nil
	case !out.JSON:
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
	if strings.TrimSpace(text) == "" {
		return "", failure("my reply template made nothing of the answer")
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
func (u *run) apologise(messages []model.Message, done, unknown []string, cause error) (notice string, end store.Ending) {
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
	if end.Outcome == store.Failed {
		notice += u.traceLink()
	}
	if len(unknown) > 0 {
		note += " Outcome unknown: " + strings.Join(unknown, ", ") + "."
	}
	if e, ok := errors.AsType[*model.Error](cause); ok && (e.Failure == model.Refused || e.Failure == model.Filtered) {
		messages = withoutLatest(messages)
	}
	// A question that only made the model fail is forgotten, or it could do so in every later turn.
	if end.Outcome == store.Stopped || u.claim.ReportOf != "" || len(done)+len(unknown) > 0 || slices.ContainsFunc(messages, isResult) {
		if len(messages) == 0 {
			messages = []model.Message{memory.Said(u.claim.Sender, u.claim.Input, u.claim.Address.Direct)}
			messages[0].Needs = u.claim.Needs
		}
		end.Messages = append(slices.Clip(messages), model.Message{Role: model.RoleAssistant, Text: note + "]"})
	}
	return notice, end
}

// withoutLatest blanks what the model was told after its last reply. It has
// refused a request that held just that more, and would refuse each later one.
func withoutLatest(messages []model.Message) []model.Message {
	messages = slices.Clone(messages)
	for i := len(messages) - 1; i >= 0 && messages[i].Role != model.RoleAssistant; i-- {
		messages[i].Text, messages[i].Images = "[Left out, as the model refused a request that held it.]", nil
	}
	return messages
}

func isResult(m model.Message) bool { return m.Role == model.RoleTool }
