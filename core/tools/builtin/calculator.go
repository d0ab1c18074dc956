package builtin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/spool-bot/spool/core/tools"
)

// maxBits bounds every number on the way, at about 1,200 digits.
const maxBits = 4096

var (
	errTooLarge = errors.New("a number is too large")
	errZero     = errors.New("division by zero")
)

func (b *builtin) calculator() *tools.Tool {
	const description = "Calculate exactly, with + - * / % ^, abs, floor, ceil, round(x, digits), min, max, sqrt, ln, log10, exp, sin, cos, tan and pi."
	params := object(`"expression":{"type":"string","maxLength":1000}`, "expression")
	return b.tool(description, params, func(_ context.Context, call tools.Call) (tools.Result, error) {
		expression, _ := call.Args["expression"].(string)
		text, err := calculate(expression)
		if err != nil {
			return tools.Result{}, tools.Fail("invalid_expression", err.Error())
		}
		return tools.Result{Text: text}, nil
	})
}

// calculate works in fractions, so that 0.1 + 0.2 is 0.3. A result that has no end is given to 15 digits.
func calculate(expression string) (string, error) {
	tree, err := parser.Parse(expression)
	if err != nil {
		return "", err
	}
	value, err := evaluate(tree.Node)
	if err != nil {
		return "", err
	}
	if digits, exact := value.FloatPrec(); exact {
		return value.FloatString(digits), nil
	}
	return new(big.Float).SetRat(value).Text('g', 15), nil
}

func evaluate(node ast.Node) (*big.Rat, error) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return big.NewRat(int64(n.Value), 1), nil
	case *ast.FloatNode:
		return decimal(n.Value, -1)
	case *ast.IdentifierNode:
		if n.Value == "pi" {
			return decimal(math.Pi, -1)
		}
	case *ast.UnaryNode:
		return apply(n.Operator, &ast.IntegerNode{}, n.Node)
	case *ast.BinaryNode:
		return apply(n.Operator, n.Left, n.Right)
	case *ast.BuiltinNode:
		return apply(n.Name, n.Arguments...)
	case *ast.CallNode:
		return apply(n.Callee.String(), n.Arguments...)
	}
	return nil, fmt.Errorf("%s is not a number", node)
}

// decimal returns a float as the decimal that it is written as, with so many digits after the first.
func decimal(f float64, digits int) (*big.Rat, error) {
	r, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', digits, 64))
	if !ok {
		return nil, errors.New("the result is no finite number")
	}
	return r, nil
}

func apply(name string, operands ...ast.Node) (result *big.Rat, err error) {
	x := make([]*big.Rat, len(operands))
	for i, operand := range operands {
		if x[i], err = evaluate(operand); err != nil {
			return nil, err
		}
	}
	switch {
	case name == "min" && len(x) > 0:
		result = slices.MinFunc(x, (*big.Rat).Cmp)
	case name == "max" && len(x) > 0:
		result = slices.MaxFunc(x, (*big.Rat).Cmp)
	case len(x) == 1:
		result, err = unary(name, x[0])
	case len(x) == 2:
		result, err = binary(name, x[0], x[1])
	}
	switch {
	case err != nil:
		return nil, err
	case result == nil:
		return nil, fmt.Errorf("there is no %s of %d numbers", strings.TrimSpace(name), len(x))
	case bits(result) > maxBits:
		return nil, errTooLarge
	}
	return result, nil
}

func bits(r *big.Rat) int { return max(r.Num().BitLen(), r.Denom().BitLen()) }

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

// unary returns nil for an unknown name, as binary does. Both may change their operands.
func unary(name string, x *big.Rat) (*big.Rat, error) {
	switch name {
	case "abs":
		return x.Abs(x), nil
	case "floor":
		return floor(x), nil
	case "ceil":
		return x.Neg(floor(x.Neg(x))), nil
	case "round":
		return binary(name, x, new(big.Rat))
	}
	inexact := map[string]func(float64) float64{
		"sqrt": math.Sqrt, "ln": math.Log, "log10": math.Log10, "exp": math.Exp, "sin": math.Sin, "cos": math.Cos, "tan": math.Tan,
	}[name]
	if inexact == nil {
		return nil, nil
	}
	f, _ := x.Float64()
	return decimal(inexact(f), 14)
}

func binary(name string, x, y *big.Rat) (*big.Rat, error) {
	if (name == "/" || name == "%") && y.Sign() == 0 {
		return nil, errZero
	}
	switch name {
	case "+":
		return x.Add(x, y), nil
	case "-":
		return x.Sub(x, y), nil
	case "*":
		return x.Mul(x, y), nil
	case "/":
		return x.Quo(x, y), nil
	case "%":
		return x.Sub(x, y.Mul(y, floor(new(big.Rat).Quo(x, y)))), nil
	case "^", "**":
		return power(x, y)
	case "round":
		if !y.IsInt() || y.Sign() < 0 || y.Cmp(big.NewRat(100, 1)) > 0 {
			return nil, errors.New("round takes 0 to 100 digits")
		}
		x.SetString(x.FloatString(int(y.Num().Int64())))
		return x, nil
	}
	return nil, nil
}

func power(x, y *big.Rat) (*big.Rat, error) {
	base, _ := x.Float64()
	exponent, _ := y.Float64()
	if !y.IsInt() || math.Abs(exponent)*float64(bits(x)) > maxBits {
		return decimal(math.Pow(base, exponent), 14)
	}
	if y.Sign() < 0 {
		if x.Sign() == 0 {
			return nil, errZero
		}
		x.Inv(x)
	}
	n := new(big.Int).Abs(y.Num())
	return x.SetFrac(new(big.Int).Exp(x.Num(), n, nil), new(big.Int).Exp(x.Denom(), n, nil)), nil
}
