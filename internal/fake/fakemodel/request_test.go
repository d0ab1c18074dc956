package fakemodel

import "testing"

func TestRefusesWhatAStrictProviderWould(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		result = `{"role":"tool","tool_call_id":"c","content":"seen"}`
	)
	call := func(name, args string) string {
		return `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"` + name + `","arguments":"` + args + `"}}]}`
	}
	body := func(messages string) []byte { return []byte(`{"model":"m","messages":[` + messages + `]}`) }
	step := "," + call("look", "{}") + "," + result

	r, err := parse(body(`{"role":"system","content":"rules"},` + user + step))
	if err != nil || r.System() != "rules" || r.Input() != "hi" || len(r.Results()) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
	for name, messages := range map[string]string{
		"no messages":             "",
		"an orphan result":        user + `,{"role":"assistant","content":"a"},` + result,
		"a call without a result": user + "," + call("look", "{}") + "," + user,
		"an empty message":        user + `,{"role":"assistant","content":null},` + user,
		"two users in a row":      user + "," + user,
		"a late system message":   user + `,{"role":"system","content":"rules"},` + user,
		"empty arguments":         user + "," + call("look", "") + "," + result,
		"a bad name":              user + "," + call("look up", "{}") + "," + result,
		"an id used twice":        user + step + step,
	} {
		if _, err := parse(body(messages)); err == nil {
			t.Errorf("accepted %s", name)
		}
	}
}
