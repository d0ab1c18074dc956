models:
  script: {provider: scripted, script: script.yaml}

agents:
  assistant:
    instructions: You are the front desk.
    subagents: [billing]
  billing:
    description: Answers questions about invoices.
    instructions: You are the billing department.
