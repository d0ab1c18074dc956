models:
  main: {provider: openai, model: unused, base_url: "http://127.0.0.1:9/v1"}
agents:
  assistant: {tools: [count]}
tools:
  count: {type: count_words}
