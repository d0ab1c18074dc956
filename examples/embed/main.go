// Command embed is Spool with one more tool, which is a Go function.
package main

import (
	"context"
	"sync"
	"time"

	"github.com/spool-bot/spool"
	"github.com/spool-bot/spool/core/tools"
)

func main() {
	rooms := &calendar{bookedBy: map[booking]string{}}
	spool.Main(spool.Func("book_room", "Book a meeting room for a whole day.", rooms.book))
}

// booking is the tool's arguments. The model is shown a schema that is made from it.
type booking struct {
	Room string `json:"room" jsonschema:"The room's name, such as Lisbon."`
	Date string `json:"date" jsonschema:"The day, as in 2027-01-31."`
}

// confirmation is the tool's result, which the model reads as JSON.
type confirmation struct {
	Reference string `json:"reference"`
	BookedFor string `json:"booked_for"`
}

// calendar stands for your own system. It keeps its bookings in memory.
type calendar struct {
	mu       sync.Mutex
	bookedBy map[booking]string
}

func (c *calendar) book(_ context.Context, call tools.Call, b booking) (confirmation, error) {
	// An error from tools.Fail says that nothing was changed. After any other, the outcome counts as unknown.
	if _, err := time.Parse(time.DateOnly, b.Date); err != nil {
		return confirmation{}, tools.Fail("invalid_arguments", "date must be a day, as in 2027-01-31")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if person, taken := c.bookedBy[b]; taken {
		return confirmation{}, tools.Fail("taken", person+" has that room on that day")
	}
	person := call.Asker.Label()
	c.bookedBy[b] = person
	return confirmation{Reference: call.Key(), BookedFor: person}, nil
}
