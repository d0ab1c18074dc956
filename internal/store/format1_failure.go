package store

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/journal"
)

// Format 1 stored why a turn or a call failed only as text. This file is the one place that reads
// that wording. It describes what has been written already, so it must not follow later changes to the messages.

// format1TurnFailure finds the call that failed a turn: the latest whose result the turn's Detail ends with.
func format1TurnFailure(t *Trace) *Failure {
	var failure Failure
	var latest time.Time
	for _, step := range t.Steps {
		if step.Call == nil || step.Call.Outcome != journal.Failed || step.Call.Result == "" {
			continue
		}
		if strings.HasSuffix(t.Detail, step.Call.Result) && !step.Ended.Before(latest) {
			failure.Call, latest = step.Path, step.Ended
		}
	}
	return &failure
}

// format1CallFailure reads a call's failure from what the model was told of it.
func format1CallFailure(call *journal.Call) journal.Failure {
	// A long result was cut, and is then no valid JSON. Its code can still be read.
	rest, isReport := strings.CutPrefix(call.Result, `{"ok":false,"error":"`)
	code, _, hasCode := strings.Cut(rest, `"`)
	if !isReport || !hasCode {
		return journal.Failure{}
	}
	failure := journal.Failure{Code: code}
	var report struct{ Message string }
	if call.Outcome != journal.Failed || json.Unmarshal([]byte(call.Result), &report) != nil {
		return failure
	}
	switch code {
	case "network", "timeout", "blocked_address", "bad_argument", "unavailable", "rate_limited", "refused":
		failure.TurnedAway = true
	case "http_status":
		failure.TurnedAway = strings.HasPrefix(report.Message, "the server answered 4")
	}
	return failure
}
