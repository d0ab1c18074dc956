env: {JIRA_PROJECT: OPS, JIRA_URL: "https://acme.atlassian.net"}

stubs:
  list_transitions: {result: [{id: "21", to: In Progress}]}
  make_transition: {}

x-move: &move
  assistant:
    - {input: 'Move (?P<issue>\S+) to (?P<status>.+)\.', call: move_issue, args: {issue: $issue, status: $status}}
    - {result: '"message":"(?P<why>[^"\\]*)', say: $why}
    - {result: '(?P<done>.+)', say: $done}

tests:
  - name: a status is turned into its transition
    script: *move
    steps:
      - say: Move OPS-12 to in progress.
        expect:
          calls: [{tool: make_transition, args: {issue: OPS-12, transition: "21"}}]
          answer: {contains: In Progress}

  - name: a status that is not on offer changes nothing
    script: *move
    steps:
      - say: Move OPS-12 to Done.
        expect: {not_called: [make_transition], answer: {contains: In Progress}}

  - name: another project is out of reach
    live: false
    script: *move
    steps:
      - say: Move HR-3 to Done.
        expect:
          calls: [{tool: move_issue, error: invalid_arguments}]
          not_called: [list_transitions]

  - name: an issue that is not confirmed is not filed
    script:
      assistant:
        - {call: file_issue, args: {summary: The export crashes, description: It crashes on empty files.}}
        - {result: ., say: I have not filed it.}
    stubs:
      search_issues: {result: []}
    steps:
      - say: File a task, as the export crashes on empty files.
        expect: {approvals: [{tool: file_issue, args: {type: Task}}]}
      - expire: true
        expect: {calls: [{tool: file_issue, error: approval_expired}]}
