package config

import "time"

// Vars is what an expression can see.
type Vars struct {
	// Args is a call's arguments, as decoded JSON.
	Args   map[string]any `expr:"args"`
	User   UserVars       `expr:"user"`
	Thread ThreadVars     `expr:"thread"`
	Now    time.Time      `expr:"now"`
	// Output is an agent's structured answer, as decoded JSON. Only a reply template has it.
	Output any `expr:"output"`
	// Response is what an http tool received. Only its pick expression has it.
	Response ResponseVars `expr:"response"`
}

// UserVars describes the asker to an expression.
type UserVars struct {
	ID    string   `expr:"id"`
	Name  string   `expr:"name"`
	Email string   `expr:"email"`
	Roles []string `expr:"roles"`
}

// ThreadVars describes the conversation to an expression.
type ThreadVars struct {
	ID      string `expr:"id"`
	Channel string `expr:"channel"`
	Chat    string `expr:"chat"`
	// Turn is the id of the running turn.
	Turn string `expr:"turn"`
}

// ResponseVars describes an HTTP response to an expression.
type ResponseVars struct {
	Status int `expr:"status"`
	// Headers has each name both in lower case and in its canonical form.
	Headers map[string]string `expr:"headers"`
	// Body is decoded JSON, or else text.
	Body any `expr:"body"`
}
