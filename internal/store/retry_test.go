package store

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/spool-bot/spool/core/journal"
)

func TestARetryRepeatsASideEffectOnlyIfItIsRecordedAsTurnedAway(t *testing.T) {
	// By its wording, format 1 would have taken this call for safe to repeat.
	const result = `{"ok":false,"error":"http_status","message":"the server answered 404 Not Found"}`
	for name, c := range map[string]struct {
		turn    Failure
		outcome journal.Outcome
		call    journal.Failure
		want    []journal.Path
	}{
		"turned away":             {Failure{Call: "1.1"}, journal.Failed, journal.Failure{Code: "http_status", TurnedAway: true}, []journal.Path{"1.1"}},
		"may have had its effect": {Failure{Call: "1.1"}, journal.Failed, journal.Failure{Code: "http_status"}, nil},
		"of unknown outcome":      {Failure{Call: "1.1"}, journal.Unknown, journal.Failure{Code: "outcome_unknown"}, nil},
		"did not end the turn":    {Failure{}, journal.Failed, journal.Failure{Code: "http_status", TurnedAway: true}, nil},
	} {
		trace := Trace{
			Turn:  Turn{Outcome: Failed, Detail: "refund failed: " + result, Failure: &c.turn},
			Steps: []journal.Step{{Path: "1.1", Call: &journal.Call{Effect: true, Outcome: c.outcome, Result: result, Failure: &c.call}}},
		}
		if got := trace.Culprits(); !slices.Equal(got, c.want) {
			t.Errorf("%s: a retry takes %q again, want %q", name, got, c.want)
		}
	}
}

func TestARetryOfAFormat1TurnReadsItsWording(t *testing.T) {
	for result, repeated := range map[string]bool{
		`{"ok":false,"error":"http_status","message":"the server answered 429 Too Many Requests"}`:     true,
		`{"ok":false,"error":"network","message":"no host has that name"}`:                             true,
		`{"ok":false,"error":"http_status","message":"the server answered 500 Internal Server Error"}`: false,
		`{"ok":false,"error":"tool_error","message":"the server answered 404"}`:                        false,
		`{"ok":false,"error":"network","message":"cut sho`:                                             false,
		`no report`: false,
	} {
		inner, _ := json.Marshal(result)
		stored := `{"outcome":"failed","detail":"order failed: outer","steps":[
			{"path":"1.1","call":{"tool":"look","outcome":"failed","result":"handled"}},
			{"path":"2.1","call":{"tool":"order","outcome":"failed","result":"outer"}},
			{"path":"2.1.1","call":{"tool":"reserve","effect":true,"outcome":"done","result":"ok"}},
			{"path":"2.1.2","call":{"tool":"charge","effect":true,"outcome":"failed","result":` + string(inner) + `}}]}`
		var trace Trace
		if err := json.Unmarshal([]byte(stored), &trace); err != nil {
			t.Fatal(err)
		}
		want := []journal.Path{"2.1"}
		if repeated {
			want = append(want, "2.1.2")
		}
		if got := trace.Culprits(); !slices.Equal(got, want) {
			t.Errorf("after %s, a retry takes %q again, want %q", result, got, want)
		}
	}
}
