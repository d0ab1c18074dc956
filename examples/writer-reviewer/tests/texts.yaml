tests:
  - name: a text is revised in the background, and then arrives
    live: false
    script:
      assistant:
        - {input: '(?s)background job.*"output":"(?P<text>[^"]*)"', say: $text}
        - {call: delegate_subagent, args: {agent: editor, mode: background, task: "For customers: from May, exports also come as CSV."}}
        - {result: running, say: The editor is on it.}
      editor:
        - {call: writer, args: {brief: CSV exports from May}}
        - {result: '"approved":false', call: writer, args: {brief: CSV exports from May, draft: CSV is coming., notes: Say when.}}
        - {result: '"approved":true', say: "From May, exports also come as CSV."}
        - {result: '"output":"(?P<draft>[^"]*)"', call: reviewer, args: {brief: CSV exports from May, draft: $draft}}
      writer:
        - {input: Say when, say: "From May, exports also come as CSV."}
        - {say: CSV is coming.}
      reviewer:
        - {input: '"draft":"From May', say: '{"approved": true, "notes": ""}'}
        - {say: '{"approved": false, "notes": "Say when."}'}
    steps:
      - say: "Write a line for our customers: from May, exports also come as CSV."
        expect:
          calls:
            - {tool: editor, args: {mode: background}}
            - writer
            - reviewer
            - {tool: writer, args: {notes: Say when.}}
            - reviewer
          messages: {contains: The editor is on it.}
          answer: From May, exports also come as CSV.
