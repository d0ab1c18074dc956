package config

import (
	"fmt"
	"strings"
	"testing"
)

// withTeam returns a config whose open channel is answered by the agent a, and that has the side effect t if an agent names it.
func withTeam(agents, tools, top string) string {
	if strings.Contains(agents, "[t]") && !strings.Contains(tools, "t: {") {
		tools = "t: {type: http, description: d, url: http://h, method: POST}, " + tools
	}
	return withAgents(agents) + "tools: {" + tools + "}\nchannels: {c: {type: telegram, token: x, agent: a, allow: {users: '*'}}}\n" + top
}

func TestTeamMistakes(t *testing.T) {
	agents := func(entries string) string { return withTeam(entries, "", "") }
	sub := func(settings string) string { return agents("a: {tools: b}, b: {description: d, " + settings + "}") }
	classifier := func(settings string) string { return sub("kind: classifier, " + settings) }
	schedule := func(settings string) string { return withTeam("a: {}", "", "schedules: {s: {"+settings+"}}") }
	timed := func(settings string) string { return schedule("prompt: p, to: 'c:1', " + settings) }
	builtin := func(entry string) string { return withTeam("a: {}", entry, "roles: {all: ['c:*']}") }
	var crowd []string
	for n := range maxSummoned + 1 {
		crowd = append(crowd, fmt.Sprintf("'c:%d'", n+1))
	}
	for _, m := range []mistake{
		{agents("a: {subagents: b}, b: {description: d, subagents: b}"), "cycle: b → b"},
		{agents("a: {kind: classifier, categories: {x: {description: d, agent: a}, y: {description: d, reply: r}}}"), "cycle: a → a"},
		{sub("context: [b]"), "cycle: b → b"},
		{agents("a: {tools: b}, b: {description: d, tools: c}, c: {description: d, subagents: d}, d: {description: d, context: [e]}, e: {}"), "more than 3 deep"},
		{agents("a: {subagents: b}, b: {}"), "needs a description"},
		{agents("a: {}, self: {}"), "name of a built-in tool"},
		{agents("a: {params: {x: {type: string}}}"), "takes no params"},
		{agents("a: {background: true}"), "background needs subagents"},
		{sub("params: {email: {type: string}}, prompt: '{{ args.emial }}'"), "emial"},
		{sub("params: {email: {type: string}}, prompt: '{{ args.task }}'"), "task"},
		{sub("context: [nothing]"), `unknown tool "nothing"`},
		{sub("context: [{cache: 5m}]"), "needs a tool"},
		{sub("context: [t]"), "has a side effect"},
		{agents("a: {context: [{tool: b, args: [1]}]}, b: {}"), "args must be keys and values"},

		{sub("kind: chian"), "kind must be one of"},
		{sub("kind: chain, tools: [t]"), "a chain runs no loop"},
		{sub("kind: chain, background: true"), "a chain runs no loop"},
		{sub("kind: extractor"), "needs output_schema"},
		{sub("kind: summarizer, output_schema: {type: object}"), "own form of answer"},
		{sub("preset: sentiment"), "needs kind: classifier"},
		{classifier("categories: {x: d}"), "at least two categories"},
		{classifier("categories: {x: d, y: {reply: r}}"), `"y" needs a description`},
		{classifier("categories: {x: d, y: d}, fallback: z"), `unknown category "z"`},
		{classifier("categories: {x: d, y: {description: d, agent: z}}"), `unknown agent "z"`},
		{classifier("categories: {x: d, y: {description: d, agent: z, reply: r}}"), "not to both"},
		{classifier("preset: sentiment, categories: {angry: d}"), `unknown sentiment "angry"`},
		{agents("a: {kind: classifier, categories: {x: d, y: {description: d, reply: r}}}"), `"x" needs an agent or a reply`},
		{agents("a: {kind: classifier, categories: {x: {description: d, agent: b}, y: {description: d, reply: r}}}, b: {params: {p: {type: string}}}"), `"b" takes params`},

		{schedule("prompt: p, to: 'c:1'"), "either cron or every"},
		{timed("every: 1h, cron: '@daily'"), "either cron or every"},
		{timed("every: 10ms"), "at least 1s"},
		{timed("every: soon"), "soon"},
		{timed("cron: '0 9 * *'"), "not a cron line"},
		{timed("cron: '0 0 30 2 *'"), "no date that exists"},
		{timed("cron: 'TZ=UTC 0 9 * * *'"), "no zone or interval"},
		{timed("cron: '@daily', timezone: Berlin"), "Berlin"},
		{timed("every: 1h, catch_up: 100h"), "at most 72h"},
		{timed("every: 1h, agent: z"), `unknown agent "z"`},
		{timed("every: 1h, roles: [z]"), `unknown role "z"`},
		{schedule("every: 1h, to: 'c:1'"), "needs a prompt"},
		{schedule("every: 1h, prompt: p"), "needs to"},
		{schedule("every: 1h, prompt: p, to: 'z:1'"), `unknown channel "z"`},
		{schedule("every: 1h, prompt: p, to: 'z:C1:1700000000.000100'"), `unknown channel "z"`},
		{schedule("every: 1h, prompt: p, to: 'c:1:news'"), "is not an id"},
		{schedule("every: 1h, prompt: p, to: 'c:*'"), "one chat"},
		{withTeam("a: {roles: admin}", "", "schedules: {s: {every: 1h, prompt: p, to: 'c:1'}}"), "which this schedule must list"},
		{withTeam("a: {}, b: {params: {p: {type: string}}}", "", "schedules: {s: {every: 1h, prompt: p, to: 'c:1', agent: b}}"), "takes no params"},

		{agents("a: {tools: [hand_off]}"), "hand_off needs people"},
		{builtin("hand_off: {type: builtin}"), "hand_off needs people"},
		{builtin("hand_off: {type: builtin, people: [all]}"), "cannot call everyone"},
		{builtin("hand_off: {type: builtin, people: [nobody]}"), `unknown role "nobody"`},
		{builtin("hand_off: {type: builtin, people: [" + strings.Join(crowd, ", ") + "]}"), "at most 20"},
		{builtin("calculators: {type: builtin}"), `did you mean "calculator"`},
		{builtin("think: {type: builtin, people: ['c:1']}"), "only hand_off takes people"},
		{builtin("think: {type: builtin, chats: ['c:1']}"), "take chats"},
		{builtin("slack_action: {type: builtin, chats: ['C1']}"), "needs the name of its channel"},
		{builtin("write_todos: {type: http, description: d, url: http://h}"), "name of a built-in tool"},
	} {
		_, err := Parse("spool.yaml", []byte(m.text), nil)
		if got := fmt.Sprint(err); !strings.Contains(got, m.want) || strings.Contains(got, "\n") {
			t.Errorf("%s\ngot  %s\nwant one line with %s", m.text, got, m.want)
		}
	}
}

func TestTeamWarnings(t *testing.T) {
	const (
		router    = "kind: classifier, categories: {x: {description: d, agent: b}, y: {description: d, reply: r}}"
		schedule  = "roles: {r: ['c:1']}\nschedules: {s: {every: 1h, prompt: p, to: 'c:1:2', agent: b, roles: [r]}}"
		effect    = "t: {type: http, description: d, url: http://h, method: POST, "
		everyone  = `everyone in the channel "c" can trigger the side effect of `
		scheduled = `the schedule "s" can trigger the side effect of "t"`
	)
	for _, w := range []mistake{
		{withTeam("a: {"+router+"}, b: {tools: [t]}", "", ""), everyone + `"t"`},
		{withTeam("a: {"+router+"}, b: {tools: [t], approval: true}", "", ""), everyone + `"t"`},
		{withTeam("a: {tools: r}, r: {description: d, "+router+"}, b: {tools: [t], approval: true}", "", ""), ""},
		{withTeam("a: {}, b: {tools: [t]}", "", schedule), scheduled},
		{withTeam("a: {}, b: {subagents: s}, s: {description: d, tools: [t]}", "", schedule), scheduled},
		{withTeam("a: {}, b: {tools: [t]}", effect+"roles: r}", schedule), ""},
		{withTeam("a: {}, b: {tools: [t]}", effect+"approval: {approvers: [r]}}", schedule), ""},
		{withTeam("a: {}", "telegram_action: {type: builtin, chats: ['c:5']}", ""), everyone + `"telegram_action"`},
		{withTeam("a: {}", "telegram_action: {type: builtin, chats: ['c:5'], approval: true}", ""), ""},
		{withTeam("a: {builtins: false}", "telegram_action: {type: builtin, chats: ['c:5']}", ""), `no agent has the tool "telegram_action"`},
		{withTeam("a: {tools: [calculator, think, schedule, hand_off]}", "hand_off: {type: builtin, people: ['c:1']}", ""), ""},
	} {
		got := mustParse(t, w.text, nil).Warnings
		if len(got) != min(len(w.want), 1) || !strings.Contains(strings.Join(got, ""), w.want) {
			t.Errorf("%s\ngot  %q\nwant %q", w.text, got, w.want)
		}
	}
}

func TestContextRefusesASideEffectBehindAWorkflow(t *testing.T) {
	_, err := Parse("spool.yaml", []byte(`
models: {m: {provider: ollama, model: m}}
agents: {a: {context: [outer]}}
tools:
  outer: {type: workflow, description: d, steps: [{call: inner}]}
  inner: {type: workflow, description: d, steps: [{call: pay}]}
  pay: {type: http, description: d, method: POST, url: "https://shop.example/pay"}
`), nil)
	if err == nil || !strings.Contains(err.Error(), `"pay" has a side effect`) {
		t.Errorf("got %v, want the side effect named", err)
	}
}
