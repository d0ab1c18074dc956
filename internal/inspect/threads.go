package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

// dossier is all that is kept of a thread or, for a command with a User, of that person in it.
type dossier struct {
	Thread  chat.ThreadID     `json:"thread"`
	Active  time.Time         `json:"active"`
	Summary string            `json:"summary,omitempty"`
	Memory  []memory.Exchange `json:"memory"`
	Turns   []store.Trace     `json:"turns"`
}

var errNoThread = errors.New("no stored thread matches; spool threads list shows their ids")

// eachThread visits the threads that the command names, or in which its user has spoken.
func (s *session) eachThread(ctx context.Context, visit func(dossier) error) error {
	found := false
	for info, err := range s.store.Threads(ctx) {
		if err != nil {
			return err
		}
		if s.Thread != "" && info.ID != s.Thread {
			continue
		}
		d := dossier{Thread: info.ID, Active: info.Active}
		if d.Memory, err = s.store.Exchanges(ctx, info.ID, 0, info.End+1); err != nil {
			return err
		}
		d.Memory = slices.DeleteFunc(d.Memory, func(e memory.Exchange) bool { return !s.concerns(e.Speaker) })
		if err := s.eachTurn(ctx, info.ID, func(t store.Trace) { d.Turns = append(d.Turns, t) }); err != nil {
			return err
		}
		if s.User == "" {
			d.Summary = info.Summary.Text
		} else if len(d.Memory)+len(d.Turns) == 0 {
			continue
		}
		found = true
		if err := visit(d); err != nil {
			return err
		}
	}
	if !found && (s.Thread != "" || s.User != "") {
		return errNoThread
	}
	return nil
}

func (s *session) list(ctx context.Context) error {
	t := s.table("THREAD", "ACTIVE", "TURNS", "UNFINISHED")
	err := s.eachThread(ctx, func(d dossier) error {
		unfinished := 0
		for _, turn := range d.Turns {
			if turn.Outcome == "" {
				unfinished++
			}
		}
		t.row(struct {
			Thread     chat.ThreadID `json:"thread"`
			Active     time.Time     `json:"active"`
			Turns      int           `json:"turns"`
			Unfinished int           `json:"unfinished"`
		}{d.Thread, d.Active, len(d.Turns), unfinished}, string(d.Thread), s.time(d.Active), strconv.Itoa(len(d.Turns)), strconv.Itoa(unfinished))
		return nil
	})
	if errors.Is(err, errNoThread) {
		err = nil
	}
	return t.close(err)
}

func (s *session) export(d dossier) error { return json.NewEncoder(s.out).Encode(d) }

// show prints the conversation, and then the turns that have left nothing in it.
func (s *session) show(d dossier) error {
	var b strings.Builder
	say := func(who, text string) {
		lines := strings.Split(text, "\n")
		for i, l := range lines {
			lines[i] = printable(l)
		}
		fmt.Fprintf(&b, "  %s: %s\n", who, strings.Join(lines, "\n    "))
	}
	fmt.Fprintf(&b, "thread %s\n", printable(string(d.Thread)))
	if d.Summary != "" {
		say("summary", d.Summary)
	}
	remembered := map[chat.TurnID]bool{}
	for _, e := range d.Memory {
		remembered[e.Turn] = true
		fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(s.time(e.At)+"  "+printable(e.Speaker)+"  "+string(e.Turn)))
		for _, m := range e.Messages {
			if m.Text != "" {
				say(string(m.Role), m.Text)
			}
			for _, c := range m.Calls {
				say("call", c.Name+" "+c.Args)
			}
		}
	}
	for _, t := range d.Turns {
		if remembered[t.ID] || t.Outcome == store.Joined {
			continue
		}
		fmt.Fprintf(&b, "\n%s  %s  %s\n", s.time(t.At), printable(t.Sender.Key()), t.ID)
		if say(string(model.RoleUser), t.Input); t.Outcome == "" {
			say("state", "unfinished")
		} else {
			say(string(t.Outcome), t.Detail)
		}
	}
	_, err := fmt.Fprintln(s.out, b.String())
	return err
}

func (s *session) erase(ctx context.Context) error {
	var busy []error
	erased := 0
	err := s.eachThread(ctx, func(d dossier) error {
		found, err := s.store.Erase(ctx, d.Thread, s.User)
		if errors.Is(err, store.ErrBusy) {
			busy = append(busy, fmt.Errorf("thread %s was kept: %w; wait for them, or write /stop there", d.Thread, err))
			return nil
		}
		if found {
			erased++
		}
		return err
	})
	if erased > 0 {
		_, _ = fmt.Fprintf(s.out, "threads erased from: %d\n", erased)
	}
	return errors.Join(append(busy, err)...)
}
