package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// Terminal is someone who answers questions.
type Terminal interface {
	// Ask returns a line, without the space around it. A secret one is not shown as it is typed.
	Ask(ctx context.Context, prompt string, secret bool) (string, error)
}

// tty is a [Terminal] on a real one.
type tty struct {
	fd    int
	lines *bufio.Reader
	out   io.Writer
}

// NewTerminal returns the terminal that in is. Its driver limits a line, to 4,095 bytes on Linux.
func NewTerminal(in *os.File, out io.Writer) Terminal {
	return &tty{int(in.Fd()), bufio.NewReader(in), out}
}

func (t *tty) Ask(ctx context.Context, prompt string, secret bool) (string, error) {
	state, err := term.GetState(t.fd)
	if err != nil {
		return "", err
	}
	_, _ = io.WriteString(t.out, prompt)
	var line []byte
	read := make(chan error, 1)
	// A read cannot be cancelled. After an interrupt it is left to the end of the process.
	go func() {
		var err error
		if secret {
			line, err = term.ReadPassword(t.fd)
		} else {
			line, err = t.lines.ReadBytes('\n')
		}
		read <- err
	}()
	select {
	case err = <-read:
	case <-ctx.Done():
		err = errors.Join(ctx.Err(), term.Restore(t.fd, state))
	}
	if secret || err != nil {
		_, _ = fmt.Fprintln(t.out)
	}
	if errors.Is(err, io.EOF) {
		return "", errors.New("the input has ended")
	} else if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(line)), nil
}

// choose asks for one of the choices: by its name, the start of that, or its number.
func (w *wizard) choose(ctx context.Context, question string, choices []string, usual string) (string, error) {
	numbered := make([]string, len(choices))
	for i, choice := range choices {
		numbered[i] = fmt.Sprintf("%d) %s", i+1, choice)
	}
	w.say("\n%s?", question)
	for row := range slices.Chunk(numbered, 6) {
		w.say("  %s", strings.Join(row, "  "))
	}
	for {
		answer, err := w.terminal.Ask(ctx, prompt("Choice", usual), false)
		if err != nil || answer == "" && usual != "" {
			return usual, err
		}
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(choices) {
			return choices[n-1], nil
		}
		if meant := slices.DeleteFunc(slices.Clone(choices), func(c string) bool { return !strings.HasPrefix(c, strings.ToLower(answer)) }); len(meant) == 1 {
			return meant[0], nil
		}
		w.say("Give one of the names, or its number.")
	}
}

func prompt(label, usual string) string {
	if usual == "" {
		return label + ": "
	}
	return label + " [" + usual + "]: "
}

// setting is a value that a flag, a variable or an answer gives.
type setting struct {
	label string
	// flag is the name of the flag, and given its value.
	flag, given string
	variable    string
	// usual stands for an empty answer.
	usual            string
	secret, optional bool
}

// fill sets value from the flag or the variable, or else by asking. Again, it asks in any case, and an empty answer keeps the value.
func (w *wizard) fill(ctx context.Context, value *string, s setting, again bool) error {
	if again {
		s.usual = *value
	} else {
		*value = strings.TrimSpace(s.given)
		if *value != "" {
			return nil
		}
		*value = w.variable(s.variable)
		if *value != "" {
			w.say("Using %s, which is already set.", s.variable)
			return nil
		}
	}
	shown := s.usual
	if s.usual != "" && (s.secret || holdsPassword(s.usual)) {
		shown = "as before"
	}
	for {
		*value = s.usual
		if w.terminal != nil {
			answer, err := w.terminal.Ask(ctx, prompt(s.label, shown), s.secret)
			if err != nil {
				return err
			} else if answer != "" {
				*value = answer
			}
		}
		switch {
		case *value != "" || s.optional:
			return nil
		case w.terminal == nil && s.flag == "":
			return fmt.Errorf("there is no terminal to ask at: set %s", s.variable)
		case w.terminal == nil:
			return fmt.Errorf("there is no terminal to ask at: set %s, or pass %s", s.variable, s.flag)
		}
	}
}
