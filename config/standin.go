package config

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Staged is a config as conversation tests see it: without the daemon's own
// sections, and with a stand-in for each variable that is not set.
type Staged struct {
	*Config
	// Unset holds the variables that were made up, by the entry that uses them, as in "models.main".
	Unset map[string][]string
	// Public holds the variables that decide who is admitted and what agents are told. None is a credential or an address.
	Public map[string]string
}

// Stage reads a config file for tests, or with "" builds one as [FromEnv] does. Variables take precedence over the environment.
func Stage(path string, variables map[string]string) (*Staged, error) {
	return StandardTypes().Stage(path, variables)
}

// Stage is the function [Stage] for a config that may use these types.
func (t Types) Stage(path string, variables map[string]string) (*Staged, error) {
	outer, err := Environment(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	env := func(name string) (string, bool) {
		if value, set := variables[name]; set {
			return value, true
		}
		return outer(name)
	}
	if path == "" {
		cfg, err := t.FromEnv(env)
		if err != nil {
			return nil, err
		}
		staged := &Staged{Config: cfg, Public: map[string]string{}}
		if users, set := env("SPOOL_ALLOW_USERS"); set {
			staged.Public["SPOOL_ALLOW_USERS"] = users
		}
		return staged, nil
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("read config: %w", err)
	}
	l := t.newLoader(path, env)
	s := &standIns{l: l, Staged: Staged{Unset: map[string][]string{}, Public: map[string]string{}}, private: map[string]bool{}}
	l.standIns = s
	if s.Config, err = l.load(data); err != nil && len(s.Unset) > 0 {
		return nil, fmt.Errorf("%w\n%s", err, s.Advice())
	} else if err != nil {
		return nil, err
	}
	maps.DeleteFunc(s.Public, func(name, value string) bool { return s.private[name] || s.Scrub(value) != value })
	return &s.Staged, nil
}

// Advice names the variables that were made up.
func (s *Staged) Advice() string {
	all := slices.Concat(slices.Collect(maps.Values(s.Unset))...)
	slices.Sort(all)
	return "These variables are not set, and were made up: " + strings.Join(slices.Compact(all), ", ") + ". A test file gives them under env."
}

// standIns rewrites a document, so that no variable in it is missing.
type standIns struct {
	Staged
	l       *loader
	private map[string]bool
}

func (s *standIns) fill(root *yaml.Node) {
	if s == nil || root.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	for key, value := range pairs(root) {
		unused := []string{"data_dir", "database_url", "cluster", "console", "telemetry", "log", "retention", "shutdown_timeout"}
		if slices.Contains(unused, key.Value) || strings.HasPrefix(key.Value, "x-") {
			s.noteSecrets(value)
			continue
		}
		kept = append(kept, key, value)
		s.walk(value, []string{key.Value})
	}
	root.Content = kept
	if models := member(root, "models"); models != nil {
		for name, model := range pairs(models) {
			s.fillKey("models."+name.Value, model)
		}
	}
}

// noteSecrets makes the credentials of a section that is left out known all the same.
func (s *standIns) noteSecrets(node *yaml.Node) {
	_, _ = expand(node.Value, s.l.lookup)
	for _, child := range node.Content {
		s.noteSecrets(child)
	}
}

// fillKey gives a model the key that it would take from its provider's variable, if that is not set.
func (s *standIns) fillKey(entry string, model *yaml.Node) {
	text := func(key string) string {
		value, _ := expand(cmp.Or(member(model, key), &yaml.Node{}).Value, s.l.env)
		return strings.TrimSpace(value)
	}
	preset := s.l.types.presets()[strings.ToLower(text("provider"))]
	key, _ := s.l.env(preset.KeyVariable)
	own := slices.Contains([]string{"", preset.BaseURL, preset.BaseURL + "/v1"}, strings.TrimRight(text("base_url"), "/"))
	headers := cmp.Or(member(model, "headers"), &yaml.Node{}).Content
	inHeader := slices.ContainsFunc(headers, func(n *yaml.Node) bool { return credentialName.MatchString(n.Value) })
	if preset.KeyVariable != "" && own && strings.TrimSpace(key) == "" && member(model, "api_key") == nil && !inHeader {
		model.Content = append(model.Content, scalarAt(model, "api_key"), scalarAt(model, s.makeUp(entry, "api_key", preset.KeyVariable, true)))
	}
}

func (s *standIns) walk(node *yaml.Node, path []string) {
	switch node.Kind {
	case yaml.MappingNode:
		for key, value := range pairs(node) {
			s.walk(value, append(slices.Clip(path), key.Value))
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			s.walk(item, path)
		}
	default:
		if slices.Equal(path, []string{"http", "listen"}) && strings.Contains(node.Value, "${") {
			node.Value = "127.0.0.1:0" // Channels need one to be valid, but nothing listens.
		}
		node.Value = s.replace(node.Value, path)
	}
}

// replace writes stand-ins into the value at a path. The variables that are set stay, to be expanded as always.
func (s *standIns) replace(text string, path []string) string {
	var out strings.Builder
	key, entry := path[len(path)-1], strings.Join(path[:min(2, len(path))], ".")
	for text != "" {
		_, length, _ := cutVariable(text, s.l.env)
		piece := text[:max(length, 1)]
		text = text[len(piece):]
		if length == 0 {
			out.WriteString(piece)
			continue
		}
		if parts := variableForm.FindStringSubmatch(piece); parts != nil {
			name := parts[1]
			value, set := s.l.env(name)
			// A CI job passes a secret that it does not have as an empty variable.
			guarded := credentialName.MatchString(name) || credentialName.MatchString(key) || strings.HasSuffix(key, "url")
			switch {
			case parts[2] == "" && (!set || value == "" && guarded):
				piece = s.makeUp(entry, key, name, out.Len() == 0)
			case guarded:
				s.private[name] = true
			case set && isPublic(path):
				s.Public[name] = value
			}
		}
		out.WriteString(piece)
	}
	return out.String()
}

// makeUp returns a value that is valid under a key, and leads nowhere.
func (s *standIns) makeUp(entry, key, name string, leading bool) string {
	if !slices.Contains(s.Unset[entry], name) {
		s.Unset[entry] = append(s.Unset[entry], name)
	}
	switch {
	case leading && (strings.HasSuffix(key, "url") || key == "allowed_origins"):
		return "https://unset.invalid"
	case key == "provider":
		return string(OpenAI)
	case key == "timezone":
		return "UTC"
	case credentialName.MatchString(name), credentialName.MatchString(key), key == "bearer":
		return "stand-in-for-the-" + strings.ToLower(name)
	}
	return name
}

// isPublic reports whether the setting at a path shapes a conversation, and says nothing of how a server is reached.
func isPublic(path []string) bool {
	switch path[0] {
	case "channels":
		return len(path) > 2 && slices.Contains([]string{"allow", "routes", "agent", "respond"}, path[2])
	case "tools":
		return len(path) > 2 && slices.Contains([]string{"description", "params", "roles", "approval", "steps", "output", "people", "chats"}, path[2])
	}
	return slices.Contains([]string{"agents", "roles", "messages", "limits", "timezone"}, path[0])
}
