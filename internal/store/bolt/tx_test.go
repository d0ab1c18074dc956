package bolt

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

// Records are written by the standard library and read by another.
func FuzzRecordsReadAsWithTheStandardLibrary(f *testing.F) {
	f.Add("plain", int64(1), 0.25)
	f.Add("\"\\\x00\u2028<é😀\xff\\ud83d", int64(-1<<63), 1e-9)
	f.Fuzz(func(t *testing.T, text string, n int64, cost float64) {
		raw, _ := json.Marshal(text)
		at, usage := time.Unix(n%1e10, n%1e9).In(time.FixedZone("", int(n%13)*3600)), model.Usage{Input: n, Cost: cost}
		message := model.Message{Text: text, Calls: []model.Call{{Args: text}}, Needs: [][]string{{text}}, Opaque: &model.Opaque{Data: raw}}
		readsAlike(t, memory.Exchange{At: at, Messages: []model.Message{message, {}, message}})
		readsAlike(t, journal.Step{Began: at, Reply: &model.Reply{Message: message, Usage: usage}, Call: &journal.Call{Result: text}})
		readsAlike(t, store.Turn{Request: chat.Request{At: at, Input: text}, Tally: store.Tally{Worked: time.Duration(n), Usage: usage}, Approvals: []chat.Approval{{Args: text}}})
	})
}

func readsAlike[T any](t *testing.T, record T) {
	data, err := json.Marshal(record)
	if err != nil {
		return // Such as NaN, which is then not stored either.
	}
	var want T
	check(t, json.Unmarshal(data, &want))
	var whole, cut tx
	if got := decode[T](&whole, data); whole.err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\ngot  %+v (%v)\nwant %+v", data, got, whole.err, want)
	}
	decode[T](&cut, data[:len(data)/2])
	if cut.err == nil {
		t.Errorf("half of %s was read", data)
	}
}
