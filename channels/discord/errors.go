package discord

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/spool-bot/spool/channels"
)

const badToken = "the token was rejected: in the Discord Developer Portal, open Bot, press Reset Token, and set the new one as this channel's token"

// apiError is a response that reports a failure.
type apiError struct {
	status     int
	Code       int                        `json:"code"`
	Message    string                     `json:"message"`
	Fields     map[string]json.RawMessage `json:"errors"`
	RetryAfter float64                    `json:"retry_after"`
	Global     bool                       `json:"global"`
}

func (e *apiError) Error() string {
	text := fmt.Sprintf("HTTP %d: %.200s", e.status, cmp.Or(e.Message, http.StatusText(e.status)))
	if e.Code != 0 {
		text += fmt.Sprintf(" (code %d)", e.Code)
	}
	if len(e.Fields) > 0 {
		fields, _ := json.Marshal(e.Fields)
		text += fmt.Sprintf(" %.300s", fields)
	}
	return text
}

func classify(r *http.Response) *channels.Error {
	api := &apiError{status: r.StatusCode}
	// What is not JSON comes from the proxy in front of Discord.
	proxied := json.NewDecoder(r.Body).Decode(api) != nil
	e := &channels.Error{Class: channels.Refused, Err: api}
	switch {
	case r.StatusCode == http.StatusTooManyRequests:
		e.Class = channels.Unsent
		e.Wait = cmp.Or(seconds(api.RetryAfter), headerSeconds(r, "Retry-After"), time.Second)
		e.AllChats = api.Global || proxied || r.Header.Get("X-RateLimit-Scope") == "global"
	case r.StatusCode >= http.StatusInternalServerError, r.StatusCode == http.StatusRequestTimeout:
		e.Class = channels.Unknown
	case r.StatusCode == http.StatusUnauthorized, r.StatusCode == http.StatusForbidden && proxied:
		e.Class = channels.Unsent
	case api.Code == discordgo.ErrCodeInvalidFormBody && api.Fields["content"] != nil:
		e.Class = channels.BadMarkup
	}
	return e
}

// hasCode reports whether Discord answered with one of its numbered errors.
func hasCode(err error, codes ...int) bool {
	api, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, api.Code)
}

func refusal(format string, args ...any) error {
	return &channels.Error{Class: channels.Refused, Err: fmt.Errorf(format, args...)}
}

// checkToken makes a rejected token permanent, as it is when logging in or connecting.
func checkToken(err error) error {
	if api, ok := errors.AsType[*apiError](err); ok && api.status == http.StatusUnauthorized {
		return refusal(badToken)
	}
	return err
}

// unsent classifies the failure of a step that comes before a send.
func unsent(step string, err error) error {
	e := channels.Error{Class: channels.Unsent}
	if classified, ok := errors.AsType[*channels.Error](err); ok && classified.Class != channels.Unknown {
		e = *classified
	}
	e.Err = fmt.Errorf("%s: %w", step, err)
	return &e
}

// ignoreRefusal drops an error that trying again cannot help.
func ignoreRefusal(err error) error {
	if channels.Permanent(err) {
		return nil
	}
	return err
}
