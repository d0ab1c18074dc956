models:
  main: {provider: openai}

agents:
  assistant:
    instructions: You book meeting rooms. Promise no room before it is booked.
    tools: [book_room]

tools:
  book_room:
    type: book_room    # the name that main.go gives the function
    roles: [staff]
    approval: {when: 'args.room == "Boardroom"', approvers: [office]}

roles:
  staff: ["work:${STAFF_ID}"]
  office: ["work:${OFFICE_ID}"]

channels:
  work:
    type: slack
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    agent: assistant
    allow: {users: "${SPOOL_ALLOW_USERS}"}
