package model

import (
	"github.com/spool-bot/spool/core/model/internal/markup"
	"github.com/spool-bot/spool/core/schema"
)

// maxReminders is how often a model is asked again after it has written a tool call as text.
const maxReminders = 2

// What the model is told then, depending on whether it may call a tool.
const (
	remindToCall = "Your last reply held a tool call written as text. The call was not made, and nobody saw the reply. " +
		"To use a tool, make a real tool call. If you only mean to show JSON or markup, put it in a code block."
	remindToAnswer = "Your last reply held a tool call written as text. The call was not made, and nobody saw the reply. " +
		"No tool can be called now, so answer without one. If you only mean to show JSON or markup, put it in a code block."
)

// errCallAsText is a reply whose only calls stand in its text. They are never run, as they may be quoted from a stranger.
var errCallAsText = &Error{
	Failure:     Empty,
	Explanation: "the model wrote a tool call as text instead of making it",
	Detail:      "check the server's chat template and tool-call parser",
}

// remind prepares another attempt after a tool call that was written as text. It returns the failure if there is to be none.
func (c *call) remind(failure *Error) error {
	if c.reminders == maxReminders {
		return failure
	}
	c.reminders++
	c.log.Info("the model wrote a tool call as text, and is asked again", "model", c.cfg.Name)
	return nil
}

// system returns the instructions. A reminder goes there, since some providers refuse a user's message after a tool's.
func (c *call) system() string {
	switch {
	case c.reminders == 0:
		return c.req.System
	case c.req.NoCalls || len(c.req.Tools) == 0:
		return c.req.System + "\n\n" + remindToAnswer
	}
	return c.req.System + "\n\n" + remindToCall
}

// wireNames returns the names by which a model knows some tools.
func wireNames(tools []Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = wireName(t.Name)
	}
	return names
}

// withoutMarkup returns a function that passes the text of one attempt on to a preview, as far as it can be shown.
func (c *call) withoutMarkup(preview func(string)) func(string) {
	filter, shown := markup.Filter{Tools: c.toolNames}, 0
	return func(text string) {
		visible := filter.Visible(text)
		if len(visible) != shown {
			shown = len(visible)
			preview(visible)
		}
	}
}

// strip returns the text of a reply without its markup. JSON that follows the request's schema is an answer, whatever it names.
func (c *call) strip(text string) markup.Result {
	stripped := markup.Strip(text, c.toolNames)
	if !stripped.Called || len(c.req.Schema) == 0 {
		return stripped
	}
	withJSON := markup.Strip(text, nil)
	if value, err := schema.Decode(withJSON.Text); err == nil && schema.New(c.req.Schema).Check(value) == nil {
		return withJSON
	}
	return stripped
}
