stubs:
  find_contact: {result: {name: Ann, plan: team}}
  list_invoices: {result: [{number: 12, status: overdue}]}
  list_tickets: {result: []}

x-assistant: &assistant
  - {input: '(?P<email>\S+@\w+\.\w+)', call: customer_profile, args: {email: $email}}
  - {result: '"summary":"(?P<summary>[^"]*)"', say: $summary}

tests:
  - name: a profile reads all three sources
    script:
      assistant: *assistant
      customer_profile:
        system: '(?s)"plan":"team".*overdue'
        say: '{"summary": "On the team plan, with an overdue invoice.", "risk_of_leaving": "medium", "unavailable": []}'
    steps:
      - say: What should I know before I call ann@example.com?
        expect:
          calls:
            - {tool: customer_profile, args: {email: ann@example.com}}
            - {tool: find_contact, args: {email: ann@example.com}}
            - list_invoices
            - list_tickets
          answer: {contains: overdue}

  - name: a source that fails leaves the others
    stubs:
      list_invoices: {error: http_503, message: Billing is down.}
    script:
      assistant: *assistant
      customer_profile:
        system: Billing is down
        say: '{"summary": "On the team plan. Billing is not available.", "risk_of_leaving": "unknown", "unavailable": ["list_invoices"]}'
    steps:
      - say: Brief me on ann@example.com
        expect:
          calls: [find_contact, {tool: list_invoices, error: http_503}, list_tickets]
          answer: {contains: billing}
