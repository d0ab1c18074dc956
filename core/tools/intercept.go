package tools

import "context"

// Interceptor is run in place of [Tool.Run], which it may call. The call has by then passed its schema, roles and approval.
type Interceptor func(ctx context.Context, tool *Tool, call Call) (Result, error)

type interceptorKey struct{}

// Intercept returns a context under which each attempt at a tool, at any depth, goes to an interceptor.
func Intercept(ctx context.Context, by Interceptor) context.Context {
	return context.WithValue(ctx, interceptorKey{}, by)
}

func (t *Tool) run(ctx context.Context, call Call) (Result, error) {
	if intercept, ok := ctx.Value(interceptorKey{}).(Interceptor); ok {
		return intercept(ctx, t, call)
	}
	return t.Run(ctx, call)
}
