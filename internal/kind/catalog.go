// Package kind says what a platform, a tool type and a model protocol must each bring to be
// part of Spool. A [Catalog] of them is passed down from the entry point: nothing registers itself.
package kind

import "github.com/spool-bot/spool/config"

// Catalog lists every kind that a program knows.
type Catalog struct {
	Platforms []Platform
	Tools     []Tool
	Protocols []Protocol
}

// Types returns the kinds as the config knows them. Its methods load a config that may use them all.
func (c Catalog) Types() config.Types {
	var types config.Types
	for _, platform := range c.Platforms {
		types.Channels = append(types.Channels, platform.Type)
	}
	for _, tool := range c.Tools {
		types.Tools = append(types.Tools, tool.Type)
	}
	for _, protocol := range c.Protocols {
		types.Protocols = append(types.Protocols, protocol.configType())
	}
	return types
}

// Platform returns the kind that a channel's type names, or the zero value if there is none.
func (c Catalog) Platform(name string) Platform {
	return find(c.Platforms, func(p Platform) bool { return p.Type.Name == name })
}

// Tool returns the kind that a tool's type names, or the zero value if there is none.
func (c Catalog) Tool(name string) Tool {
	return find(c.Tools, func(t Tool) bool { return t.Type.Name == name })
}

// Protocol returns the kind that a model's protocol names, or the zero value if there is none.
func (c Catalog) Protocol(name config.Protocol) Protocol {
	return find(c.Protocols, func(p Protocol) bool { return p.Type.Name == name })
}

func find[K any](kinds []K, matches func(K) bool) (none K) {
	for _, k := range kinds {
		if matches(k) {
			return k
		}
	}
	return none
}
