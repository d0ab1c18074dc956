package config

import (
	"fmt"
	"strings"
)

// hint returns ` (did you mean "x"?)`, or nothing.
func (r *report) hint(word string, known []string) string {
	if near := r.nearest(word, known); near != "" {
		return fmt.Sprintf(" (did you mean %q?)", near)
	}
	return ""
}

// nearest returns the known word of which word is probably a misspelling, if any.
func (r *report) nearest(word string, known []string) string {
	if len(r.mistakes) > maxProblems || len(word) > maxName {
		return "" // not worth a search whose cost is quadratic
	}
	best, least := "", min(len(word)/3, 2)+1
	for _, candidate := range known {
		if d := distance(strings.ToLower(word), strings.ToLower(candidate[:min(len(candidate), 2*maxName)])); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
