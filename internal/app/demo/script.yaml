# The sub-agent, which sees nothing but its task.
- system: billing department
  input: 'invoice (?P<number>\d+)'
  say: Invoice $number was paid in full.

# Delegation.
- input: '(?i)invoice\D*(?P<number>\d+)'
  call: delegate_subagent
  args: {agent: billing, task: "Look up invoice $number."}
- result: '"output":"(?P<answer>[^"]*)"'
  say: "(script) I delegated that to the billing sub-agent, which says: $answer"

# Memory: the earlier messages come from the store, by the thread's id.
- input: '(?i)my name is (?P<name>[\pL-]+)'
  say: (script) Hello, $name. I will remember that in this thread.
- input: '(?i)my name|who am i'
  earlier: '(?i)my name is (?P<name>[\pL-]+)'
  say: (script) You told me that your name is $name.
- input: '(?i)my name|who am i'
  say: (script) You have not told me your name in this thread.

- say: '(script) I know only a few lines. Try "My name is Ada.", "Is invoice 42 paid?" or "What is my name?"'
