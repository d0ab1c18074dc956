package chat

import "time"

// Request is a message that an agent is to answer.
type Request struct {
	ID      TurnID    `json:"id"`
	At      time.Time `json:"at"`
	Address Address   `json:"address"`
	Sender  Sender    `json:"sender"`
	Agent   string    `json:"agent"`
	// Input is the chatInput.
	Input string `json:"input"`
}

// Remark is something said in a thread that asks for no answer.
type Remark struct {
	Sender Sender
	Text   string
}
