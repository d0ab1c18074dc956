stubs:
  stock_level: {result: {available: 5}}
  shipping_rates: {result: [{service: standard, euros: 12}]}
  reserve_stock: {result: {id: 31}}
  release_stock: {}
  book_shipment: {result: {tracking: TR-9}}

x-order: &order
  script:
    assistant:
      - {call: fulfil_order, args: {order: A-1001, article: MUG-1, quantity: 2, address: "Acme AS, Storgata 1, 0155 Oslo"}}
      - {result: '"tracking":"(?P<number>[^"]+)"', say: It ships as $number.}
      - {result: ., say: It has not shipped.}
  steps:
    - say: Fulfil A-1001, two of MUG-1 to Acme AS, Storgata 1, 0155 Oslo.
      expect: {approvals: [fulfil_order], not_called: [reserve_stock]}
    - press: approve

tests:
  - name: both experts are asked
    script:
      assistant:
        - calls:
            - {call: delegate_subagent, args: {agent: inventory, task: How many MUG-1?}}
            - {call: delegate_subagent, args: {agent: shipping, task: What does NO cost?}}
        - {result: '(?s)5 in stock.*12 euros', say: "We have 5, and Norway costs 12 euros."}
      inventory:
        - {call: stock_level, args: {article: MUG-1}}
        - {result: '(?P<n>\d+)', say: $n in stock}
      shipping:
        - {call: shipping_rates, args: {country: "NO"}}
        - {result: '(?P<n>\d+)', say: $n euros}
    steps:
      - say: Do we have two of MUG-1, and what does Norway cost?
        expect:
          calls: [inventory, stock_level, shipping, {tool: shipping_rates, args: {country: "NO"}}]
          answer: {contains: "12"}

  - name: an order is reserved and then booked
    <<: *order
    expect:
      calls: [stock_level, {tool: reserve_stock, args: {quantity: 2}}, book_shipment]
      answer: {contains: TR-9}

  - name: goods are released if the carrier refuses
    <<: *order
    stubs:
      book_shipment: {error: http_422, message: No such address.}
    expect:
      calls: [{tool: release_stock, args: {reservation: "31"}}]

  - name: goods stay reserved if the carrier's answer is lost
    <<: *order
    stubs:
      book_shipment: {error: outcome_unknown}
    expect:
      calls: [{tool: book_shipment, error: outcome_unknown}]
      not_called: [release_stock]
