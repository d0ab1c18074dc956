package builtin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/spool-bot/spool/core/tools"
)

const (
	// maxBits bounds every number on the way, at about 1,200 digits.
	maxBits = 4096
	// precision is how many digits of a float can be trusted.
	precision = 15
)

var (
	errTooLarge = errors.New("a number is too large")
	errTooSmall = errors.New("a number is too small")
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

// calculate works in fractions, so that 0.1 + 0.2 is 0.3. A result that has no end, or rests on a float, is given to 15 digits.
func calculate(expression string) (string, error) {
	if strings.ContainsAny(expression, "\"'`") {
		return "", errors.New("an expression has no quotes")
	}
	// The parser would cut numbers to 64 bits, so it is given them as strings.
	number := regexp.MustCompile(`(?:\b\d[\d_]*(?:\.\d+)?|\B\.\d+)(?:[eE][+-]?\d{1,4})?`)
	tree, err := parser.Parse(number.ReplaceAllString(strings.NewReplacer("×", "*", "÷", "/", "−", "-").Replace(expression), `"$0"`))
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return "", errors.New(syntax.Message) // Its excerpt would show those quotes.
	} else if err != nil {
		return "", err
	}
	var c calculation
	value, err := c.evaluate(tree.Node)
	if err != nil {
		return "", err
	}
	if digits, ends := value.FloatPrec(); ends && !c.inexact {
		return value.FloatString(digits), nil
	}
	return approximate(value), nil
}

func approximate(r *big.Rat) string { return new(big.Float).SetRat(r).Text('g', precision) }

type calculation struct {
	// inexact reports that a float has gone into it.
	inexact bool
}

func (c *calculation) evaluate(node ast.Node) (*big.Rat, error) {
	switch n := node.(type) {
	case *ast.StringNode:
		if r, ok := new(big.Rat).SetString(n.Value); ok && bits(r) > maxBits {
			return nil, errTooLarge
		} else if ok {
			return r, nil
		}
	case *ast.IdentifierNode:
		if n.Value == "pi" {
			return c.float(math.Pi)
		}
	case *ast.UnaryNode:
		return c.apply(n.Operator, &ast.StringNode{Value: "0"}, n.Node)
	case *ast.BinaryNode:
		return c.apply(n.Operator, n.Left, n.Right)
	case *ast.BuiltinNode:
		return c.apply(n.Name, n.Arguments...)
	case *ast.CallNode:
		return c.apply(n.Callee.String(), n.Arguments...)
	}
	return nil, fmt.Errorf("%s is not a number", node)
}

// float returns the result of a function of floats, if its operands fit into those.
func (c *calculation) float(f float64, operands ...*big.Rat) (*big.Rat, error) {
	for _, x := range operands {
		if given := toFloat(x); math.IsInf(given, 0) {
			return nil, errTooLarge
		} else if given == 0 && x.Sign() != 0 {
			return nil, errTooSmall
		}
	}
	if math.IsNaN(f) {
		return nil, errors.New("the result is no real number")
	} else if math.IsInf(f, 0) {
		return nil, errTooLarge
	}
	c.inexact = true
	return new(big.Rat).SetFloat64(f), nil
}

func toFloat(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}

func (c *calculation) apply(name string, operands ...ast.Node) (result *big.Rat, err error) {
	x := make([]*big.Rat, len(operands))
	for i, operand := range operands {
		var part calculation
		x[i], err = part.evaluate(operand)
		if err != nil {
			return nil, err
		}
		// These jump at whole numbers, which a float may just miss.
		if part.inexact && slices.Contains([]string{"floor", "ceil", "round", "%"}, name) {
			x[i].SetString(approximate(x[i]))
		}
		c.inexact = c.inexact || part.inexact
	}
	switch {
	case name == "min" && len(x) > 0:
		result = slices.MinFunc(x, (*big.Rat).Cmp)
	case name == "max" && len(x) > 0:
		result = slices.MaxFunc(x, (*big.Rat).Cmp)
	case len(x) == 1:
		result, err = c.unary(name, x[0])
	case len(x) == 2:
		result, err = c.binary(name, x[0], x[1])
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
func (c *calculation) unary(name string, x *big.Rat) (*big.Rat, error) {
	switch name {
	case "abs":
		return x.Abs(x), nil
	case "floor":
		return floor(x), nil
	case "ceil":
		return x.Neg(floor(x.Neg(x))), nil
	case "round":
		return c.binary(name, x, new(big.Rat))
	}
	inexact := map[string]func(float64) float64{
		"sqrt": math.Sqrt, "ln": math.Log, "log10": math.Log10, "exp": math.Exp, "sin": math.Sin, "cos": math.Cos, "tan": math.Tan,
	}[name]
	if inexact == nil {
		return nil, nil
	}
	f := inexact(toFloat(x))
	if name == "exp" && f == 0 {
		return nil, errTooSmall
	}
	return c.float(f, x)
}

func (c *calculation) binary(name string, x, y *big.Rat) (*big.Rat, error) {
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
		return c.power(x, y)
	case "round":
		if !y.IsInt() || y.Sign() < 0 || y.Cmp(big.NewRat(100, 1)) > 0 {
			return nil, errors.New("round takes 0 to 100 digits")
		}
		x.SetString(x.FloatString(int(y.Num().Int64())))
		return x, nil
	}
	return nil, nil
}

func (c *calculation) power(x, y *big.Rat) (*big.Rat, error) {
	if x.Sign() == 0 && y.Sign() < 0 {
		return nil, errZero
	}
	if !y.IsInt() || math.Abs(toFloat(y))*float64(bits(x)) > maxBits {
		f := math.Pow(toFloat(x), toFloat(y))
		if f == 0 && x.Sign() != 0 {
			return nil, errTooSmall
		}
		return c.float(f, x, y)
	}
	if y.Sign() < 0 {
		x.Inv(x)
	}
	n := new(big.Int).Abs(y.Num())
	return x.SetFrac(new(big.Int).Exp(x.Num(), n, nil), new(big.Int).Exp(x.Denom(), n, nil)), nil
}
