package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/spool-bot/spool/core/schema"
)

var orders = schema.New(json.RawMessage(`{"type":"object","properties":{
	"number":{"type":"number"}, "integer":{"type":"integer"}, "string":{"type":"string"}, "boolean":{"type":"boolean"},
	"strings":{"type":"array","items":{"type":"string"}},
	"lines":{"type":"array","items":{"$ref":"#/$defs/line"}},
	"line":{"anyOf":[{"$ref":"#/$defs/line"},{"type":"null"}]},
	"level":{"enum":[1,2]},
	"counts":{"type":"object","additionalProperties":{"type":"integer"}},
	"oneOrMany":{"anyOf":[{"type":"array","items":{"type":"integer"}},{"type":"integer"}]},
	"either":{"anyOf":[{"type":"object","properties":{"a":{"type":"integer"}}},{"type":"object","properties":{"a":{"type":"array"}}}]},
	"endless":{"$ref":"#/$defs/endless"}},
	"$defs":{"endless":{"type":"array","items":{"$ref":"#/$defs/endless"}},
		"line":{"type":"object","properties":{"count":{"type":"integer"},"note":{"type":"string"}},"required":["count"]}}}`))

func TestConvertsWhatIsCertain(t *testing.T) {
	for written, want := range map[string]string{
		`{"number":"17.50"}`:                      `{"number":17.50}`,
		`{"integer":" -17"}`:                      `{"integer":-17}`,
		`{"string":1.10}`:                         `{"string":"1.10"}`,
		`{"string":123456789012345678901234}`:     `{"string":"123456789012345678901234"}`,
		`{"boolean":"False"}`:                     `{"boolean":false}`,
		`{"strings":"[\"a\", 2]"}`:                `{"strings":["a","2"]}`,
		`{"strings":"17"}`:                        `{"strings":["17"]}`,
		`{"lines":{"count":"2","note":null}}`:     `{"lines":[{"count":2}]}`,
		`{"line":"{\"count\":\"2\"}"}`:            `{"line":{"count":2}}`,
		`{"level":"2","counts":{"a":"1"}}`:        `{"counts":{"a":1},"level":2}`,
		`{"oneOrMany":"3"}`:                       `{"oneOrMany":3}`,
		`"{\"integer\":\"1\"}"`:                   `{"integer":1}`,
		`"\"{\\\"integer\\\":1}\""`:               `{"integer":1}`,
		`{"integer":"1","boolean":"perhaps"}`:     `{"boolean":"perhaps","integer":1}`,
		`{"string":"[1]", "strings":["17", "a"]}`: `{"string":"[1]", "strings":["17", "a"]}`,
	} {
		if got := orders.Convert(written); got != want {
			t.Errorf("%s became %s, want %s", written, got, want)
		}
	}
}

func TestGuessesNothing(t *testing.T) {
	for _, written := range []string{
		`{"number":"1,234"}`, `{"number":"007"}`, `{"number":""}`, `{"number":"NaN"}`, `{"number":true}`, `{"number":"1e-99999999"}`,
		`{"number":"0.12345678901234567890123"}`, `{"integer":"123456789012345678901234"}`,
		`{"integer":1.5}`, `{"integer":"1.5"}`, `{"integer":"1.000"}`, `{"boolean":1}`, `{"boolean":"yes"}`,
		`{"string":1e3}`, `{"string":{"a":1}}`, `{"strings":"a, b"}`, `{"strings":"['a']"}`, `{"strings":""}`,
		`{"line":{"count":null}}`, `{"either":{"a":"1"}}`, `{"endless":1}`, `{"integer":"1"} and more`,
	} {
		if got := orders.Convert(written); got != written {
			t.Errorf("%s became %s", written, got)
		}
	}
}
