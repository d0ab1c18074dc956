package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
)

// language returns what expressions are compiled with. The library lists a map
// in random order, but a call that is resumed must compute what it did before.
func language() []expr.Option {
	return []expr.Option{
		expr.Env(Vars{}),
		inKeyOrder("keys", func(key, _ any) any { return key }),
		inKeyOrder("values", func(_, value any) any { return value }),
		inKeyOrder("toPairs", func(key, value any) any { return [2]any{key, value} }),
	}
}

func inKeyOrder(name string, item func(key, value any) any) expr.Option {
	return expr.Function(name, func(args ...any) (any, error) {
		object := reflect.ValueOf(args[0])
		if object.Kind() != reflect.Map {
			return nil, fmt.Errorf("%s takes an object, not %T", name, args[0])
		}
		keys := object.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		list := make([]any, len(keys))
		for i, key := range keys {
			list[i] = item(key.Interface(), object.MapIndex(key).Interface())
		}
		return list, nil
	}, new(func(any) []any))
}
