//go:build unix

package cli

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// example matches the words that an example gives spool, up to what is the shell's.
var example = regexp.MustCompile(`(?m)^\t(?:.*[ (])?spool ([^|>#)\n]*)`)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var visit func(*kong.Node)
	visit = func(n *kong.Node) {
		found := example.FindAllStringSubmatch(regexp.MustCompile(`(?m)^ +`).ReplaceAllString(n.Detail, "\t"), -1)
		if len(found) == 0 && !n.Hidden {
			t.Errorf("%s has no example", n.FullPath())
		}
		for _, line := range found {
			words, err := exec.Command("sh", "-fc", `printf '%s\n' `+line[1]).Output()
			if err == nil {
				_, err = newParser(new(rootCmd)).Parse(strings.Split(strings.TrimSuffix(string(words), "\n"), "\n"))
			}
			if err != nil {
				t.Errorf("spool %s: %v", line[1], err)
			}
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(newParser(new(rootCmd)).Model.Node)
}
