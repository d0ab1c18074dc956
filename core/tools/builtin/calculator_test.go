package builtin

import (
	"strings"
	"testing"
)

func TestCalculate(t *testing.T) {
	for expression, want := range map[string]string{
		"0.1 + 0.2":                  "0.3",
		"1/3 + 2/3":                  "1",
		"2/3":                        "0.666666666666667",
		"-2^2":                       "-4",
		"2^3^2":                      "512",
		"2 ** -2":                    "0.25",
		"(-1)^100001":                "-1",
		"-7 % 3":                     "2",
		"010 + .5 + 1_000 + 1e3 + 2": "2012.5",
		"6 × 7 ÷ 2 − 1":              "20",
		"round(2.675, 2)":            "2.68",
		"round(-2.5)":                "-3",
		"ceil(-0.5) + floor(-0.5)":   "-1",
		"max(1, abs(-3), min(9, 2))": "3",
		"2^64":                       "18446744073709551616",
		"99999999999999999999 + 1":   "100000000000000000000",
		"12345678901234567.89 * 100": "1234567890123456789",
		"1e-400 * 1e400":             "1",

		// What is not exact shows no more digits than are right.
		"pi":                 "3.14159265358979",
		"sqrt(2)^2":          "2",
		"sqrt(16) + 9^0.5":   "7",
		"exp(100)":           "2.68811714181614e+43",
		"floor(log10(1000))": "3",
		"ceil(sqrt(2)^2)":    "2",
		"round(pi, 2)":       "3.14",
	} {
		if got, err := calculate(expression); got != want || err != nil {
			t.Errorf("%s is %.80s (%v), want %s", expression, got, err, want)
		}
	}
}

func TestCalculateRefuses(t *testing.T) {
	for want, expressions := range map[string][]string{
		"division by zero": {"1/0", "1 % (1-1)", "0^-1"},
		"too large":        {"9^9^9^9", "1e9999", "exp(1000)", "sqrt(10^400)", "10^1000 * 10^1000"},
		"too small":        {"10^-2000", "exp(-1000)", "sqrt(1e-400)"},
		"no real number":   {"sqrt(-1)", "(-8)^0.5"},
		"round takes":      {"round(1, -1)", "round(1, 0.5)"},
		"there is no":      {"1 < 2", "sqrt(1, 2)", "max()", "repeat(1, 1e9)", "not 1"},
		"":                 {"", "1 +", "1,000", "1..9999999999", "2pi", "x", `"1" + '1'`, "[1]", "5!", "$env", "0x10", "ln(0)", "\xff", strings.Repeat("(", 1000)},
	} {
		for _, expression := range expressions {
			if got, err := calculate(expression); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40s is %.40s (%v), want the error %q", expression, got, err, want)
			}
		}
	}
}

func FuzzCalculate(f *testing.F) {
	f.Add("round(-1.5e3 % 7 ^ sqrt(2), 2) / max(pi, 1)")
	f.Fuzz(func(t *testing.T, expression string) {
		if got, err := calculate(expression); (got == "") == (err == nil) || len(got) > 2*maxBits {
			t.Errorf("%q is %.80q (%v)", expression, got, err)
		}
	})
}
