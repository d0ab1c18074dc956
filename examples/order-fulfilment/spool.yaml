models:
  main: {provider: openai}

agents:
  assistant:
    instructions: You fulfil orders. Ask the experts about stock and parcels, both at once where you need both.
    subagents: [inventory, shipping]
    tools: [fulfil_order]

  inventory:
    description: Knows what is in stock. Give it the article numbers.
    instructions: Report the stock of each article that you are asked about.
    tools: [stock_level]

  shipping:
    description: Knows what delivery costs and where parcels are. Give it the country, or the tracking number.
    instructions: Report rates and parcels as the carrier gives them.
    tools: [shipping_rates, track_parcel]

x-inventory: &inventory {type: http, auth: {bearer: "${INVENTORY_TOKEN}"}}
x-shipping: &shipping {type: http, auth: {bearer: "${SHIPPING_TOKEN}"}}
x-order: &order {type: string, description: The order number.}
x-article: &article {type: string, description: The article number.}
x-quantity: &quantity {type: integer, minimum: 1, maximum: 100, description: How many.}
x-address: &address {type: string, description: "The whole postal address, with the name."}

tools:
  fulfil_order:
    type: workflow
    description: Reserve the goods and book their shipment, once the asker has confirmed it.
    params: {order: *order, article: *article, quantity: *quantity, address: *address}
    approval: true
    steps:
      - {id: stock, call: stock_level, args: {article: "{{ args.article }}"}}
      - if: steps.stock.available < args.quantity
        fail: Only {{ steps.stock.available }} of {{ args.article }} are in stock.
      - id: reservation
        call: reserve_stock
        args: {order: "{{ args.order }}", article: "{{ args.article }}", quantity: "{{ args.quantity }}"}
      - id: shipment
        call: book_shipment
        args: {order: "{{ args.order }}", address: "{{ args.address }}"}
        on_error:
          # A shipment that may have been booked keeps its goods.
          - if: error.code != "outcome_unknown"
            steps:
              - {call: release_stock, args: {reservation: "{{ string(steps.reservation.id) }}"}}
              - fail: "The shipment was not booked, so the goods are released: {{ error.message }}"
    output: {reservation: "{{ steps.reservation.id }}", tracking: "{{ steps.shipment.tracking }}"}

  stock_level:
    <<: *inventory
    description: Tell how many of an article are available.
    params: {article: *article}
    url: ${INVENTORY_URL}/stock/{{ args.article }}

  reserve_stock:
    <<: *inventory
    description: Set goods aside for an order.
    params: {order: *order, article: *article, quantity: *quantity}
    method: POST
    url: ${INVENTORY_URL}/reservations
    body: "{{ args }}"

  release_stock:
    <<: *inventory
    description: Make reserved goods available again.
    params:
      reservation: {type: string, description: The reservation's id.}
    method: DELETE
    url: ${INVENTORY_URL}/reservations/{{ args.reservation }}
    idempotent: true

  shipping_rates:
    <<: *shipping
    description: List the prices and times of delivery to a country.
    params:
      country: {type: string, pattern: "^[A-Z]{2}$", description: "Its ISO code, such as DE."}
    url: ${SHIPPING_URL}/rates
    query: {country: "{{ args.country }}"}

  track_parcel:
    <<: *shipping
    description: Tell where a shipment is now.
    params:
      tracking: {type: string, description: The tracking number.}
    url: ${SHIPPING_URL}/shipments/{{ args.tracking }}

  book_shipment:
    <<: *shipping
    description: Have the carrier collect an order.
    params: {order: *order, address: *address}
    method: POST
    url: ${SHIPPING_URL}/shipments
    body: "{{ args }}"

channels:
  work:
    type: slack
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    agent: assistant
    allow: {users: "${SPOOL_ALLOW_USERS}"}
