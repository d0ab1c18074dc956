package slack

import (
	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"
)

// maxLabel is the most characters that a button shows.
const maxLabel = 75

// Content is what a message holds.
type Content struct {
	// Text is at most 3,000 characters of mrkdwn, unless Literal is set: then it is shown as it is.
	Text    string
	Literal bool
	Buttons []Button
}

// Button is a button under a message. Its Value is unique within that message.
type Button struct {
	Label, Value string
	Danger       bool
}

// text returns the message's text field. Beside blocks, only notifications show it.
func (c Content) text() string {
	if c.Literal {
		return slackutilsx.EscapeMessage(c.Text)
	}
	return c.Text
}

// blocks returns none for bare mrkdwn, which the text field shows best.
func (c Content) blocks() []slackapi.Block {
	var blocks []slackapi.Block
	switch {
	case c.Text == "":
	case c.Literal:
		// An edit cannot turn mrkdwn off for the text field, but rich text is never parsed.
		text := slackapi.NewRichTextSectionTextElement(c.Text, nil)
		blocks = append(blocks, slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(text)))
	case len(c.Buttons) > 0:
		// Unless it is verbatim, a block turns "@here" into a mention. Unless expanded, it hides what is being approved.
		text := &slackapi.TextBlockObject{Type: slackapi.MarkdownType, Text: c.Text, Verbatim: true}
		blocks = append(blocks, slackapi.NewSectionBlock(text, nil, nil, slackapi.SectionBlockOptionExpand(true)))
	}
	if len(c.Buttons) == 0 {
		return blocks
	}
	var buttons []slackapi.BlockElement
	for _, b := range c.Buttons {
		if label := []rune(b.Label); len(label) > maxLabel {
			b.Label = string(label[:maxLabel-1]) + "…"
		}
		button := slackapi.NewButtonBlockElement(b.Value, b.Value, &slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: b.Label})
		if b.Danger {
			button.Style = slackapi.StyleDanger
		}
		buttons = append(buttons, button)
	}
	return append(blocks, slackapi.NewActionBlock("", buttons...))
}

// options returns what posts and edits share. An edit forgets how the post was to be parsed.
func (c Content) options() []slackapi.MsgOption {
	return []slackapi.MsgOption{
		slackapi.MsgOptionText(c.text(), false),
		slackapi.MsgOptionParse(false),
		slackapi.MsgOptionLinkNames(false),
	}
}
