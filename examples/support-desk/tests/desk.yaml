env: {SPOOL_ALLOW_USERS: "U0CLERK,U0FINANCE", FINANCE_ID: U0FINANCE}

stubs:
  find_order: {result: {order: A-1001, paid: 40, refunds: []}}
  refund_order: {result: {refund: R-7}}
  service_status: {result: [{title: Logins fail, since: "09:10"}]}

x-refund: &refund
  from: U0CLERK
  chat: C0SUPPORT
  script:
    desk: {say: billing}
    billing:
      - {result: verified_by, say: The 40 euros are on their way back.}
      - {input: '(?P<order>A-\d+)', result: '"paid"', call: refund_order, args: {order: $order, amount: 40, reason: It came broken.}}
      - {input: '(?P<order>A-\d+)', call: find_order, args: {order: $order}}
      - {result: '"refund":', say: The 40 euros are on their way back.}
      - {result: denied, say: Finance has declined the refund.}

tests:
  - name: a refund waits for finance
    <<: *refund
    steps:
      - say: Order A-1001 came broken, please refund it.
        expect:
          calls: [{tool: find_order, args: {order: A-1001}}]
          approvals: [{tool: refund_order, args: {order: A-1001, amount: 40}}]
      - press: approve # The asker may not.
        expect: {approvals: [refund_order], not_called: [refund_order]}
      - press: approve
        from: U0FINANCE
        expect:
          calls: [refund_order]
          answer: {contains: "40"}

  - name: a refund that finance denies is not made
    <<: *refund
    steps:
      - say: Order A-1001 came broken, please refund it.
      - {press: deny, from: U0FINANCE, reason: It was refunded by phone.}
    expect:
      calls: [{tool: refund_order, error: denied, result: {contains: by phone}}]
      not_called: [refund_order]

  - name: a refund whose answer is lost is looked up, and made again only if it is missing
    <<: *refund
    stubs:
      refund_order: {error: outcome_unknown}
      find_order:
        - {once: true, result: {paid: 40, refunds: []}} # The model looks.
        - {once: true, result: {paid: 40, refunds: []}} # The first run was lost.
        - {result: {paid: 40, refunds: [{amount: 40, reason: It came broken.}]}}
    steps:
      - say: Order A-1001 came broken, please refund it.
      - press: approve
        from: U0FINANCE
        expect:
          calls: [{tool: refund_order, result: {contains: verified_by}}, find_order, find_order]
          answer: The 40 euros are on their way back.

  - name: technical trouble starts from the status
    script:
      desk: {say: technical}
      technical: {system: Logins fail, say: "There is an incident: logins fail."}
    steps:
      - say: I cannot log in.
        expect: {calls: [service_status], answer: {contains: incident}}

  - name: opening hours need no expert
    script: {desk: {say: hours}}
    steps:
      - say: When are you open?
        expect: {calls: [], answer: "We are here Monday to Friday, from 9 to 5."}

  - name: a stranger is turned away
    from: U0STRANGER
    steps:
      - say: Refund order A-1001.
        expect: {calls: [], answer: {contains: U0STRANGER}}

  - name: talk in a channel is left alone
    chat: C0SUPPORT
    steps:
      - {say: Lunch?, mention: false, expect: {no_answer: true}}
