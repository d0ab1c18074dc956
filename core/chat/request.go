package chat

import "time"

// Arrival is all that one event causes. A store commits it whole, and once.
type Arrival struct {
	// Key is the event's identity. A second arrival with the same key changes nothing.
	Key string
	// At is when the event happened.
	At time.Time
	// Thread is the conversation that the arrival changes, and Sender who
	// changes it. Both are empty for one that only votes or posts.
	Thread ThreadID
	Sender Sender

	// Heard enters the thread's memory, ahead of Request.
	Heard []Remark
	// Request joins the thread's queue.
	Request *Request
	// Follow makes the sender of Request a [Follower].
	Follow bool
	Mute   bool
	// Stop ends these turns, and withdraws their open approvals.
	Stop []TurnID
	// Reset makes the thread forget what came before.
	Reset bool
	Vote  *Vote
	// Posts join the outbox.
	Posts []Post
	// Hush, if set, is a second key that counts as seen until HushUntil. It keeps a notice from being repeated.
	Hush      string
	HushUntil time.Time
}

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
