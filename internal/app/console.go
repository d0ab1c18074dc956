package app

import (
	"net/http"

	"github.com/spool-bot/spool/config"
)

// hasConsole reports whether the daemon serves the console.
func hasConsole(*config.Config) bool { return false }

// withConsole returns the config with the channel of the console's test chat.
func (a *app) withConsole(cfg *config.Config) (*config.Config, error) { return cfg, nil }

// mountConsole adds the console's paths to a generation's.
func (a *app) mountConsole(*http.ServeMux, *generation) {}
