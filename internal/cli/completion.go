package cli

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// The scripts know no command. They pass the words up to the cursor to "spool __complete", which
// prints a candidate, a tab and its help on each line, or else completeFiles.
const (
	completeCommand = "__complete"
	completeFiles   = ":files"
)

//go:embed completion.bash completion.fish completion.zsh
var completionScripts embed.FS

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string {
	return examples("The script asks spool for its commands and flags, so it outlasts an upgrade.",
		`eval "$(spool completion bash)"    # in ~/.bashrc`,
		"source <(spool completion zsh)     # in ~/.zshrc, after compinit",
		"spool completion fish > ~/.config/fish/completions/spool.fish")
}

func (c completionCmd) Run(e *env) error {
	script, err := completionScripts.ReadFile("completion." + c.Shell)
	if err == nil {
		_, err = e.out.Write(script)
	}
	return err
}

// commandLine is how far the words before the cursor have come in the model.
type commandLine struct {
	command *kong.Node
	// args counts the command's arguments, and open is the flag whose value is due.
	args int
	open *kong.Flag
}

func (l *commandLine) flags() []*kong.Flag { return slices.Concat(l.command.AllFlags(true)...) }

func (l *commandLine) flag(word string) *kong.Flag {
	for _, f := range l.flags() {
		if word == "--"+f.Name || word == "-"+string(f.Short) {
			return f
		}
	}
	return nil
}

func (l *commandLine) advance(word string) {
	child := slices.IndexFunc(l.command.Children, func(n *kong.Node) bool { return n.Name == word })
	f := l.flag(word)
	switch {
	case word == "=": // Bash makes three words of --flag=value.
	case l.open != nil:
		l.open = nil
	case f != nil && !f.IsBool():
		l.open = f
	case strings.HasPrefix(word, "-") && word != standardStream:
	case child >= 0:
		l.command = l.command.Children[child]
	default:
		l.args++
	}
}

// complete prints what the last of the words may become.
func complete(root *kong.Node, words []string, out io.Writer) {
	l, typed := commandLine{command: root}, ""
	for i, word := range words {
		if i < len(words)-1 {
			l.advance(word)
		} else if word != "=" {
			typed = word
		}
	}
	offer := func(word, help string) {
		if strings.HasPrefix(word, typed) {
			_, _ = fmt.Fprintf(out, "%s\t%s\n", word, help)
		}
	}
	values := func(prefix string, v *kong.Value) {
		if takesPath(v) {
			_, _ = fmt.Fprintln(out, completeFiles)
		}
		for choice := range strings.FieldsFuncSeq(v.Enum, func(c rune) bool { return c == ',' }) {
			offer(prefix+choice, "")
		}
	}
	name, _, joined := strings.Cut(typed, "=")
	args := l.command.Positional
	switch {
	case l.open != nil:
		values("", l.open.Value)
	case joined && l.flag(name) != nil:
		values(name+"=", l.flag(name).Value)
	case strings.HasPrefix(typed, "-"):
		for _, f := range l.flags() {
			offer("--"+f.Name, f.Help)
		}
	case l.args < len(args), len(args) > 0 && args[len(args)-1].IsCumulative():
		values("", args[min(l.args, len(args)-1)])
	case l.args == 0:
		for _, child := range l.command.Children {
			if !child.Hidden {
				offer(child.Name, child.Help)
			}
		}
	}
}

// takesPath goes by what the help calls a value.
func takesPath(v *kong.Value) bool {
	name := v.Name
	if v.Tag.PlaceHolder != "" {
		name = v.Tag.PlaceHolder
	}
	return slices.Contains([]string{"file", "dir", "folder", "path"}, strings.TrimSuffix(strings.ToLower(name), "s"))
}
