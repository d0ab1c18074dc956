package telegram

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"github.com/spool-bot/spool/channels"
)

// botAPIError is an error in the Bot API's own format, as opposed to a proxy's error page.
type botAPIError struct {
	method      string
	code        int
	description string
	migratedTo  int64
}

func (r *botAPIError) Error() string {
	return fmt.Sprintf("%s: %d %s", r.method, r.code, r.description)
}

// says reports whether the description holds one of the phrases, which are in lower case.
// Telegram has no finer codes than HTTP's.
func (r *botAPIError) says(phrases ...string) bool {
	description := strings.ToLower(r.description)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(description, phrase) })
}

// badToken reports a token that is revoked (401) or not shaped like one (404).
func (r *botAPIError) badToken() bool {
	return r.code == http.StatusUnauthorized || r.code == http.StatusNotFound
}

// classify says what an error response means for a send.
func classify(method string, status int, resp *tgbotapi.APIResponse, token string) *channels.Error {
	if resp.ErrorCode == 0 {
		e := &channels.Error{Class: channels.Unsent, Err: fmt.Errorf("%s: HTTP %d from something that is not the Bot API; if it lasts, check api_url", method, status)}
		if mayHaveRun(status) {
			e.Class = channels.Unknown
		} else if status == http.StatusRequestEntityTooLarge {
			e.Class = channels.Refused
		}
		return e
	}

	r := &botAPIError{method: method, code: resp.ErrorCode, description: resp.Description}
	if token != "" {
		r.description = strings.ReplaceAll(r.description, token, "[redacted]")
	}
	e := &channels.Error{Err: r}
	if p := resp.Parameters; p != nil {
		e.Wait, r.migratedTo = time.Duration(p.RetryAfter)*time.Second, p.MigrateToChatID
	}
	switch {
	case mayHaveRun(r.code):
		e.Class = channels.Unknown
	case r.code == http.StatusTooManyRequests, r.code == http.StatusServiceUnavailable, r.badToken(), r.migratedTo != 0:
		e.Class = channels.Unsent
	case r.says("message to edit not found", "message can't be edited", "message_id_invalid"):
		e.Class = channels.Gone
	case r.code == http.StatusBadRequest && r.says("entit", "url", "message is too long", "message_too_long", "text is empty", "non-empty"):
		e.Class = channels.BadMarkup
	default:
		e.Class = channels.Refused
	}
	return e
}

func mayHaveRun(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusServiceUnavailable
}

// whileConnecting reclassifies the error of a login or poll, where a rejected
// token is permanent and nothing else is, and adds what the operator can do.
func whileConnecting(err error) error {
	r, ok := errors.AsType[*botAPIError](err)
	switch {
	case ok && r.badToken():
		return &channels.Error{Class: channels.Refused, Err: fmt.Errorf("the token was rejected (%w): get the bot's current one from @BotFather with /token", r)}
	case ok && r.code == http.StatusConflict && r.says("webhook"):
		return &channels.Error{Class: channels.Unsent, Err: fmt.Errorf("the bot has a webhook, which takes its messages (%w): remove it with the Bot API's deleteWebhook", r)}
	case ok && r.code == http.StatusConflict:
		return &channels.Error{Class: channels.Unsent, Err: fmt.Errorf("another program is polling with this token (%w): stop it, or give each a bot of its own", r)}
	case channels.Permanent(err):
		return &channels.Error{Class: channels.Unsent, Err: errors.Unwrap(err)}
	}
	return err
}
