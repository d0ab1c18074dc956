//go:build unix

package main

import "testing"

func TestSchemaNeedsNoValidConfig(t *testing.T) {
	s := newSite(t)
	s.write("spool.yaml", "{{{")
	s.prints("schema", `"$schema"`, `"bot_token"`)
}

func TestHelpIsACommandToo(t *testing.T) {
	s := newSite(t)
	s.prints("help", "Commands:")
	s.prints("help threads show", "Usage: spool threads show")
}
