env: {SPOOL_ALLOW_USERS: "U0STAFF,U0OFFICE,U0INTERN", STAFF_ID: U0STAFF, OFFICE_ID: U0OFFICE}

x-booking: &booking
  from: {id: U0STAFF, name: Dana}
  chat: C0OFFICE
  script:
    assistant:
      - {input: '(?P<room>\w+) on (?P<date>[\d-]+)', call: book_room, args: {room: $room, date: $date}}
      - {result: reference, say: It is booked.}
      - {result: taken, say: That room is taken.}
      - {result: unknown_tool, say: You cannot book rooms.}

tests:
  - name: a room is booked only once
    <<: *booking
    allow: [book_room]    # The Go function runs.
    steps:
      - say: Book Lisbon on 2027-03-01.
        expect:
          calls: [{tool: book_room, args: {room: Lisbon, date: "2027-03-01"}, result: {contains: Dana}}]
          answer: It is booked.
      - say: Book Lisbon on 2027-03-01.
        expect:
          calls: [{tool: book_room, error: taken}]
          answer: That room is taken.

  - name: the boardroom waits for the office
    <<: *booking
    stubs:
      book_room: {result: {reference: B-1}}
    steps:
      - say: Book the Boardroom on 2027-03-02.
        expect:
          approvals: [{tool: book_room, args: {room: Boardroom}}]
          not_called: [book_room]
      - press: approve
        from: U0OFFICE
        expect: {calls: [book_room], answer: It is booked.}

  - name: only staff book rooms
    <<: *booking
    from: U0INTERN
    steps:
      - say: Book Lisbon on 2027-03-03.
        expect:
          calls: [{tool: book_room, error: unknown_tool}]
          not_called: [book_room]
