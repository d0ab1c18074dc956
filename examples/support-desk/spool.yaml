models:
  main: {provider: openai}

agents:
  desk:
    kind: classifier
    categories:
      billing: {description: "Orders, invoices and refunds.", agent: billing}
      technical: {description: "Errors, outages and how to use the product.", agent: technical}
      hours: {description: When the team can be reached., reply: "We are here Monday to Friday, from 9 to 5."}
      other: {reply: "I can help with orders, refunds and technical trouble. Which is it?"}
    fallback: other

  billing:
    instructions: |
      You answer questions about orders. Look the order up before you refund it, and refund no more than is left of it.
      Promise no refund before it is made.
    tools: [find_order, refund_order]

  technical:
    instructions: You solve technical trouble, one step at a time. If the status shows an incident that explains it, say so first.
    context: [{tool: service_status, cache: 1m}]

x-shop: &shop
  type: http
  auth: {bearer: "${SHOP_TOKEN}"}

x-order: &order {type: string, pattern: '^[A-Za-z0-9-]{1,32}$', description: The order number.}

tools:
  find_order:
    <<: *shop
    description: Look an order up, with what was paid and what has been refunded.
    params: {order: *order}
    url: ${SHOP_URL}/orders/{{ args.order }}

  refund_order:
    <<: *shop
    description: Pay money back, once someone in finance has approved.
    params:
      order: *order
      amount: {type: number, exclusiveMinimum: 0, maximum: 500, description: Euros.}
      reason: {type: string, maxLength: 200, description: "Why, for the approver."}
    method: POST
    url: ${SHOP_URL}/orders/{{ args.order }}/refunds
    body: {amount: "{{ args.amount }}", reason: "{{ args.reason }}", asked_by: "{{ user.id }}"}
    approval: {approvers: [finance], self: false, timeout: 8h}
    verify: # If the shop's answer is lost, look before paying again.
      call: find_order
      args: {order: "{{ args.order }}"}
      done: any(result.refunds, .amount == args.amount && .reason == args.reason)

  service_status:
    <<: *shop
    description: List the open incidents.
    url: ${SHOP_URL}/status

roles:
  finance: ["work:${FINANCE_ID}"]

channels:
  work:
    type: slack
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    agent: desk
    allow: {users: "${SPOOL_ALLOW_USERS}"}
