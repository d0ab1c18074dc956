package config

import (
	"strconv"
	"testing"
	"time"
)

func TestTemplateText(t *testing.T) {
	seen := Vars{
		User: UserVars{ID: "U1", Roles: []string{"a"}},
		Now:  time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
		Output: map[string]any{
			"big": 1e21, "small": 1e-7, "id": 1300000000000000123, "list": []any{1, "<b>"}, "trick": "{{ user.id }} ${HOME}",
		},
	}
	for source, want := range map[string]string{
		"{{ output.big }} {{ output.small }} {{output.id}}": "1000000000000000000000 0.0000001 1300000000000000123",
		"{{ output.list }}|{{ output.gone }}|{{ 1 < 2 }}":   `[1,"<b>"]||true`,
		`{{ now }} {{ now.Format("2006") }}`:                "2030-01-02T03:04:05Z 2030",
		"{{ output.trick }}":                                "{{ user.id }} ${HOME}",
		"${TRICK}":                                          `{{ user.id }}" + '`,
		`{{ "${TRICK}" }}{{ '${TRICK}' == ${TRICK} }}`:      `{{ user.id }}" + 'true`,
		"${{ ${TEN} * 2 }}":                                 "$20",
		`{{ "{{" }} {{ {a: {b: "}}"}}.a.b }}`:               "{{ }}",
		`{{{ user.id }}}`:                                   "{U1}",
	} {
		c := mustParse(t, withAgents("a: {output_schema: {}, reply: "+strconv.Quote(source)+"}"), vars(`TRICK={{ user.id }}" + '`, "TEN=10"))
		got, err := c.Agents["a"].Reply.Text(seen)
		equal(t, source, []any{got, err}, []any{want, nil})
	}
}

func TestCondition(t *testing.T) {
	for _, source := range []string{`args.n > ${LIMIT}`, `{{ args.n > 100 && "a" not in user.roles }}`} {
		c := mustParse(t, withTool("url: http://h, params: {n: number}, approval: {when: '"+source+"'}"), vars("LIMIT=100"))
		when := c.Tools["t"].Approval.When
		for n, want := range map[any]bool{100: false, 100.5: true} {
			got, err := when.Bool(Vars{Args: map[string]any{"n": n}})
			equal(t, source, []any{got, err}, []any{want, nil})
		}
		if _, err := when.Bool(Vars{}); err == nil {
			t.Errorf("%s: an absent number was compared", source)
		}
	}
}
