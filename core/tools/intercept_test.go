package tools

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestScopesInterceptorReachesSubagentsAndComesBeforeAContexts(t *testing.T) {
	answering := func(text string) Interceptor {
		return func(context.Context, *Tool, Call) (Result, error) { return Result{Text: text}, nil }
	}
	tool := &Tool{Run: func(context.Context, Call) (Result, error) { return Result{Text: "tool"}, nil }}
	intercepting := Intercept(t.Context(), answering("context"))
	for want, c := range map[string]struct {
		ctx   context.Context
		scope *Scope
	}{
		"tool":    {t.Context(), &Scope{}},
		"context": {intercepting, &Scope{}},
		"scope":   {intercepting, &Scope{Intercept: answering("scope")}},
	} {
		result, err := tool.run(c.ctx, Call{Scope: c.scope.Within("helper")})
		if err != nil || result.Text != want {
			t.Errorf("got %q and %v, want the answer of the %s", result.Text, err, want)
		}
	}
}

func TestAPanicInAToolIsAnErrorThatLeavesTheOutcomeOpen(t *testing.T) {
	tool := &Tool{Run: func(context.Context, Call) (Result, error) { panic(Fail("taken", "out of rooms")) }}
	_, err := tool.run(t.Context(), Call{Scope: &Scope{}})
	if err == nil || !strings.Contains(err.Error(), "panicked: out of rooms") {
		t.Fatalf("got %v, want an error that names the panic", err)
	}
	if _, classified := errors.AsType[Failure](err); classified {
		t.Error("the error says that nothing was changed, which nobody knows")
	}
}
