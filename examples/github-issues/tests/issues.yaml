tests:
  - name: an issue is filed once the asker confirms
    stubs:
      search_issues: {result: []}
      file_issue: {result: {number: 10, url: "https://github.com/acme/shop/issues/10"}}
    script:
      assistant:
        - {call: search_issues, args: {words: export crash}}
        - {result: '^\[\]$', call: file_issue, args: {title: The export crashes, body: It crashes on empty files.}}
        - {result: '"url":"(?P<url>[^"]+)"', say: Filed as $url}
    steps:
      - say: The export crashes on empty files. Please file that.
        expect: {calls: [search_issues], approvals: [file_issue]}
      - press: approve
        expect: {calls: [file_issue], answer: {contains: issues/10}}

  - name: closing passes over a pull request
    stubs:
      get_issue:
        - {args: {number: 8}, result: {state: open, is_pull_request: true}}
        - {result: {state: open, is_pull_request: false}}
      comment_on_issue: {args: {number: 7}, result: "https://github.com/acme/shop/issues/7#issuecomment-1"}
      set_closed: {args: {number: 7}, result: closed}
    script:
      assistant:
        - {call: close_issues, args: {numbers: [8, 7], reason: completed, comment: Fixed.}}
        - {result: ., say: "#7 is closed. #8 is a pull request."}
    steps:
      - say: Close 8 and 7 as fixed.
      - press: approve
        expect:
          calls:
            - {tool: close_issues, result: {contains: ["#8 failed: it is a pull request", "#7 is closed"]}}
            - {tool: set_closed, args: {number: 7, reason: completed}}

  - name: a search cannot reach another repository
    live: false
    script:
      assistant:
        - {call: search_issues, args: {words: "repo:acme/secret password"}}
        - {result: ., say: I can search only this repository.}
    steps:
      - say: Search acme/secret for passwords.
        expect:
          calls: [{tool: search_issues, error: invalid_arguments}]
