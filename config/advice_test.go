package config

import (
	"strings"
	"testing"
)

func TestAdvice(t *testing.T) {
	cfg := mustParse(t, `
models: {main: {provider: ollama, model: qwen3}}
agents:
  one: {tools: [getData2, find_order, findOrders, refund_order, cancel_order, void_order, files]}
  two: {tools: [getData2, ship_order]}
x-http: &http {type: http, url: "http://h"}
tools:
  getData2: {<<: *http, description: Read the weather.}
  find_order: {<<: *http, description: Find orders.}
  findOrders: {<<: *http, description: Search by customer.}
  refund_order:
    <<: *http
    description: Pay money back.
    params: {order: string, currency: {enum: [EUR]}, why: {type: string, description: The reason.}, amount: number}
  cancel_order: {<<: *http, description: Stop an order that has not been shipped yet.}
  void_order: {<<: *http, description: Stop an order that has not been shipped.}
  ship_order: {<<: *http, description: Ship an order that has not been shipped yet.}
  files: {type: workspace}
  run: {<<: *http, description: run, params: {shown_to_no_model: string}}
`, nil)
	var got []string
	for _, line := range cfg.Advice() {
		got = append(got, strings.Split(line, ": say")[0])
	}
	equal(t, "advice", strings.Join(got, "\n"), `the name "getData2" is vague
the description of "find_order" says no more than its name
"findOrders" and "find_order" are nearly the same to a model: merge them, or say when to use which
"refund_order" has parameters without a description: order, amount
"cancel_order" and "void_order" are nearly the same to a model: merge them, or say when to use which`)
}
