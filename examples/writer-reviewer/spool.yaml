models:
  main: {provider: openai}

agents:
  assistant:
    instructions: You take orders for texts. Have the editor write them in the background, and pass each on unchanged.
    subagents: [editor]
    background: true

  editor:
    description: Has a text written and reviewed. Give it the subject, the readers, the length and all the facts.
    instructions: |
      Have the writer draft the text, and the reviewer judge it. While the reviewer objects, send the writer the draft
      with those notes, for three drafts at most. Answer with the last draft, and any notes that still stand.
    tools: [writer, reviewer]
    max_iterations: 6 # three drafts, three reviews

  writer:
    kind: chain
    description: Drafts a text from a brief, or revises a draft.
    params:
      brief: &brief {type: string, description: "What the text is for, with all its facts."}
      draft: {type: string, default: "", description: The draft to revise.}
      notes: {type: string, default: "", description: What to change in it.}
    instructions: Write plainly, and add no fact to those of the brief. Answer with the text alone.
    prompt: |
      Brief: {{ args.brief }}
      Earlier draft, if any: {{ args.draft }}
      Notes on it: {{ args.notes }}

  reviewer:
    kind: chain
    description: Judges whether a draft is fit to publish, and says what to change.
    params:
      brief: *brief
      draft: {type: string, description: The text to judge.}
    instructions: Approve a draft only if it is clear, keeps to its brief and claims nothing that the brief does not.
    output_schema:
      type: object
      properties:
        approved: {type: boolean}
        notes: {type: string}
      required: [approved, notes]

channels:
  work:
    type: slack
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    agent: assistant
    allow: {users: "${SPOOL_ALLOW_USERS}"}
