package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
)

const (
	// maxTools is how many of one server's tools are offered. OpenAI refuses a request with more than 128.
	maxTools = 100
	// maxListed and maxPages bound the list before include and exclude apply.
	maxListed = 5000
	maxPages  = 500
	// The most bytes of one tool's description, and of its schema.
	maxDescription = 4096
	maxSchema      = 64 << 10
)

var errSilent = fmt.Errorf("no answer within %v", listTimeout)

// listing is what a server says of its tools. Its JSON names are part of the stored format.
type listing struct {
	// Server is the fingerprint of the entry.
	Server string   `json:"server"`
	Tools  []listed `json:"tools"`
}

type listed struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema"`
	ReadOnly    bool            `json:"read_only,omitempty"`
	Idempotent  bool            `json:"idempotent,omitempty"`
}

// catalog is the tools that were made of a listing. It is never changed.
type catalog struct {
	source  string // the listing, as it is stored
	offered []*tools.Tool
}

func (s *Server) stateKey() string { return StatePrefix + s.entry.Name }

// recall offers the tools that the same server had before the restart.
func (s *Server) recall(ctx context.Context) {
	source, err := s.state.Get(ctx, s.stateKey())
	var stored listing
	if err == nil && source != "" {
		err = json.Unmarshal([]byte(source), &stored)
	}
	if err != nil {
		s.log.Warn("cannot read an MCP server's stored tools", "err", err)
	} else if stored.Server == s.entry.Fingerprint {
		s.catalog.Store(&catalog{source, s.members(stored.Tools)})
	}
}

// refresh offers the tools that the server has now.
func (s *Server) refresh(ctx context.Context, l *link) error {
	all, err := s.list(ctx, l)
	if err != nil {
		return err
	}
	data, err := json.Marshal(listing{s.entry.Fingerprint, all})
	if err != nil || string(data) == s.catalog.Load().source {
		return err
	}
	// Stored first, as a call to one of them may be the next thing that is.
	if err := s.state.Put(ctx, s.stateKey(), string(data), 0); err != nil {
		s.log.Warn("cannot store an MCP server's tools", "err", err)
	}
	offered := s.members(all)
	s.catalog.Store(&catalog{string(data), offered})
	s.log.Info("an MCP server has listed its tools", "offered", len(offered))
	return nil
}

// list returns the tools that the entry takes, by name, so that prompts stay the same.
func (s *Server) list(ctx context.Context, l *link) ([]listed, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var all []listed
	for params, pages, count := (&sdk.ListToolsParams{}), 1, 0; ; pages++ {
		page, err := l.session.ListTools(ctx, params)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, errSilent
		} else if err != nil {
			return nil, err
		}
		if count += len(page.Tools); count > maxListed || pages > maxPages {
			return nil, fmt.Errorf("the server lists more than %d tools or %d pages", maxListed, maxPages)
		}
		for _, t := range page.Tools {
			if t != nil && s.entry.MCP.Takes(t.Name) {
				all = append(all, s.note(t))
			}
		}
		if page.NextCursor == "" {
			slices.SortStableFunc(all, func(a, b listed) int { return cmp.Compare(a.Name, b.Name) })
			return all, nil
		}
		params = &sdk.ListToolsParams{Cursor: page.NextCursor}
	}
}

// note keeps what counts of a tool, free of secrets. A schema that cannot be kept becomes false, which no provider is sent.
func (s *Server) note(t *sdk.Tool) listed {
	kept := listed{Name: t.Name, Description: chat.Prefix(s.scrub(cmp.Or(t.Description, t.Title)), maxDescription)}
	data, _ := json.Marshal(t.InputSchema) // It was read from JSON.
	if kept.Schema = json.RawMessage(s.scrub(string(data))); len(data) > 16*maxSchema || !json.Valid(kept.Schema) {
		kept.Schema = json.RawMessage("false")
	}
	if t.Annotations != nil {
		kept.ReadOnly, kept.Idempotent = t.Annotations.ReadOnlyHint, t.Annotations.IdempotentHint
	}
	return kept
}

// members makes the tools of a listing, and warns of what it leaves out.
func (s *Server) members(all []listed) (made []*tools.Tool) {
	for name := range s.entry.MCP.Tools {
		if s.entry.MCP.Takes(name) && !slices.ContainsFunc(all, func(t listed) bool { return t.Name == name }) {
			s.log.Warn("the config has settings for a tool that the MCP server does not list", "tool", name)
		}
	}
	for i, t := range all {
		if len(made) == maxTools {
			s.log.Warn("leaving out an MCP server's tools beyond the limit: set include or exclude", "limit", maxTools, "left_out", len(all)-i)
			break
		}
		tool, err := s.member(t)
		if err == nil && slices.ContainsFunc(made, func(other *tools.Tool) bool { return other.Name == tool.Name }) {
			err = errors.New("another has the same name")
		}
		if err != nil {
			s.log.Warn("leaving out an MCP tool", "tool", chat.Prefix(t.Name, 200), "err", err)
			continue
		}
		made = append(made, tool)
	}
	return made
}
