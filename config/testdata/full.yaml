# Every kind of setting, for the tests.
data_dir: ./state
timezone: Europe/Berlin
http: {listen: "127.0.0.1:8080"}
log: {level: debug, format: json}

models:
  main:
    provider: openai
    api_key: ${OPENAI_API_KEY}
    model: gpt-5
    fallback: [local]
    price: {input: 1.25, output: 10}
    params: {temperature: 0.2, stream_options: null}
  local: {provider: ollama, model: qwen3}

agents:
  assistant:
    model: main
    instructions: |
      You help the support team at the café.
      Keep it short.
    memory: {window: 20, summarize: true}
    subagents: [billing]
  billing:
    description: Invoices and refunds.
    model: auto
    tools: [refund_order]
    output_schema: {type: object, properties: {why: {type: string}, total: {type: number}}}
    fixer: local
    reply: "Total: ${{ output.total }}"

tools:
  refund_order:
    type: http
    description: Refund an order.
    params:
      order: {type: string, description: The order number.}
      amount: {type: number, maximum: 500}
      note: {type: string, optional: true}
      currency: {enum: [EUR, USD], default: EUR}
    method: POST
    url: https://shop.example/orders/{{ args.order }}/refund
    headers: {X-Shop: "${SHOP_TOKEN}"}
    body: {amount: "{{ args.amount }}", asked_by: "{{ user.id }}"}
    roles: [staff]
    approval: {approvers: [finance, "work:U024BE7LH"], when: args.amount > 100, timeout: 1h}

roles:
  staff: ["work:*"]
  finance: ["work:S0614TZR7", "community:1310000000000000777"]

channels:
  work:
    type: slack
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    agent: assistant
    allow: {users: ["*"]}
    allow_bots: true
    routes:
      - {chat: C0BILLING, respond: always}
      - {command: /Hours, reply: We answer from 9 to 5.}
  community:
    type: discord
    token: ${DISCORD_BOT_TOKEN}
    agent: assistant
    pacing: false
    allow: {users: ["*"], servers: [1300000000000000123], dms: false}

budgets:
  - {per: user, every: day, tokens: 2_000_000}
retention: 90d
alerts: {to: "work:C0OPS"}
