package schema_test

import (
	"testing"

	"github.com/spool-bot/spool/core/schema"
)

func TestNullInAnAnswerStandsForAPropertyThatIsLeftOut(t *testing.T) {
	s := schema.New([]byte(`{"type":"object","required":["id","owner"],"properties":{"id":{"type":"integer"},"owner":{"type":["string","null"]},
		"lines":{"type":"array","items":{"type":"object","properties":{"note":{"type":"string"},"size":{"enum":["S"]}}}}}}`))
	value, err := s.Extract(`{"id":1,"owner":null,"lines":[{"note":null,"size":"S"},{"note":"a","size":null}]}`)
	if want := `{"id":1,"lines":[{"size":"S"},{"note":"a"}],"owner":null}`; err != nil || schema.Encode(value) != want {
		t.Errorf("got %s, %v", schema.Encode(value), err)
	}
	for _, answer := range []string{`{"id":null,"owner":"a"}`, `{"id":1,"owner":"a","lines":[null]}`} {
		if _, err := s.Extract(answer); err == nil {
			t.Errorf("accepted %s", answer)
		}
	}
}
