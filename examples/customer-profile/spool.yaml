models:
  main: {provider: openai}

agents:
  assistant:
    instructions: You brief the team on customers. Ask for the customer's email address if you do not have it.
    tools: [customer_profile]

  # The three sources are read ahead of its one model call.
  customer_profile:
    kind: chain
    description: Sums up who a customer is, what they owe and what troubles them.
    params:
      email: &email {type: string, pattern: '^[^@\s]+@[^@\s]+$', description: The customer's email address.}
    instructions: Use only the results below. Name each source that failed under unavailable, and guess nothing in its place.
    prompt: Write the profile of {{ args.email }}.
    context:
      - {tool: find_contact, args: {email: "{{ args.email }}"}, cache: 1h}
      - {tool: list_invoices, args: {email: "{{ args.email }}"}}
      - {tool: list_tickets, args: {email: "{{ args.email }}"}}
    output_schema:
      type: object
      properties:
        summary: {type: string}
        risk_of_leaving: {enum: [low, medium, high, unknown]}
        unavailable: {type: array, items: {type: string}}
      required: [summary, risk_of_leaving, unavailable]

tools:
  find_contact:
    type: http
    description: Find a customer's name, company and plan.
    params: {email: *email}
    url: ${CRM_URL}/contacts
    query: {email: "{{ args.email }}"}
    auth: {bearer: "${CRM_TOKEN}"}

  list_invoices:
    type: http
    description: List a customer's latest invoices.
    params: {email: *email}
    url: ${BILLING_URL}/invoices
    query: {email: "{{ args.email }}", limit: 12}
    auth: {bearer: "${BILLING_TOKEN}"}

  list_tickets:
    type: http
    description: List a customer's open support tickets.
    params: {email: *email}
    url: ${HELPDESK_URL}/tickets
    query: {requester: "{{ args.email }}", status: open}
    auth: {bearer: "${HELPDESK_TOKEN}"}

channels:
  work:
    type: slack
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    agent: assistant
    allow: {users: "${SPOOL_ALLOW_USERS}"}
