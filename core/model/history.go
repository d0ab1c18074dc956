package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/spool-bot/spool/core/chat"
)

const (
	// A history of more than longHistory exchanges loses dropBlock at a time, and any history is shortened
	// that many at a time, so that its start, and with it the provider's cache, lasts some turns.
	longHistory, dropBlock = 20, 5
	// Abridging stops once exchanges are within both ordinaryTokens and a quarter of the room.
	ordinaryTokens = 2000
	// minWords is the bytes below which a message is not abridged.
	minWords = 200
	// maxFailuresListed is how many different errors are named where an exchange's calls are left out.
	maxFailuresListed = 5

	middleCut = "\n[The middle was cut to fit the context window.]\n"
)

// fitHistory brings earlier exchanges within room tokens, which is what the rest of a request leaves of its budget.
// It shortens results first, then abridges the largest exchanges, and only then gives up the oldest.
func fitHistory(history [][]Message, room, budget int) [][]Message {
	if historyTokens(history) <= room {
		return history
	}
	history = slices.Clone(history)
	fits := shortenOldest(history, room, func(i int) []Message { return withShortResults(history[i]) })
	stubbed := slices.Clone(history)
	// The limits follow from the budget, which unlike the room is the same from one request to the next.
	for limit := budget / 2; !fits && limit > min(ordinaryTokens, room/4)/2; limit /= 2 {
		fits = shortenOldest(history, room, func(i int) []Message {
			if i == len(history)-1 {
				return abridged(stubbed[i], max(limit, room/2)) // The next question is most likely about this one.
			}
			return abridged(stubbed[i], limit)
		})
	}
	history = slices.DeleteFunc(history, func(exchange []Message) bool { return Tokens(exchange) > room })

	start := len(history)
	for ; start > 0; start-- {
		room -= Tokens(history[start-1])
		if room < 0 {
			break
		}
	}
	if len(history)-start > longHistory {
		start = (start + dropBlock - 1) / dropBlock * dropBlock
	}
	return history[start:]
}

func historyTokens(history [][]Message) (tokens int) {
	for _, exchange := range history {
		tokens += Tokens(exchange)
	}
	return tokens
}

// shortenOldest replaces exchanges by their shorter form, a block at a time, and reports whether the history then fits.
// The latest exchange is changed only if changing all the others was not enough.
func shortenOldest(history [][]Message, room int, shorter func(i int) []Message) bool {
	tokens := historyTokens(history)
	for i := range history {
		if tokens <= room && (i%dropBlock == 0 || i == len(history)-1) {
			break
		}
		tokens -= Tokens(history[i])
		history[i] = shorter(i)
		tokens += Tokens(history[i])
	}
	return tokens <= room
}

// withShortResults replaces each large result by its stub, or by its two ends if it has none.
func withShortResults(exchange []Message) []Message {
	exchange = slices.Clone(exchange)
	for i, m := range exchange {
		if m.Stub != "" {
			exchange[i].Text = m.Stub
		} else if m.Role == RoleTool {
			exchange[i].Text = cutMiddle(m.Text, minResult)
		}
	}
	return exchange
}

// abridged brings an exchange within limit tokens, or as near as it can. It gives up the reasoning,
// then the middles of the longest messages and arguments. If that is not enough, it gives up the images, and then the calls.
func abridged(exchange []Message, limit int) []Message {
	if Tokens(exchange) <= limit {
		return exchange
	}
	if Tokens(cutTexts(exchange, minResult)) > limit {
		exchange, _ = keepImages(exchange, 0, "there is no room for it")
	}
	if Tokens(cutTexts(exchange, minResult)) > limit {
		exchange = withoutCalls(exchange)
	}
	// The search finds the first size that is too generous.
	size := minWords + sort.Search(limit*bytesPerToken, func(n int) bool {
		return Tokens(cutTexts(exchange, minWords+n+1)) > limit
	})
	return cutTexts(exchange, size)
}

// cutTexts returns an exchange without its reasoning, in which words and arguments keep about size bytes each.
func cutTexts(exchange []Message, size int) []Message {
	exchange = slices.Clone(exchange)
	for i := range exchange {
		m := &exchange[i]
		m.Opaque, m.Calls = nil, slices.Clone(m.Calls)
		if m.Role != RoleTool {
			m.Text = cutMiddle(m.Text, size)
		}
		for j, c := range m.Calls {
			if len(c.Args) > size {
				quoted, _ := json.Marshal(cutMiddle(c.Args, size)) // A string always encodes.
				m.Calls[j].Args = `{"shortened_arguments":` + string(quoted) + `}`
			}
		}
	}
	return exchange
}

// withoutCalls keeps what was said in an exchange. A note in place of the first call counts the calls and names their errors.
func withoutCalls(exchange []Message) []Message {
	first := slices.IndexFunc(exchange, func(m Message) bool { return len(m.Calls) > 0 })
	if first < 0 {
		return exchange
	}
	var said []Message
	var failures []string
	names, count := map[string]string{}, 0
	for i, m := range exchange {
		for _, c := range m.Calls {
			names[c.ID] = c.Name
			count++
		}
		if m.Failed {
			start, _, _ := strings.Cut(m.Text, `,"message":`)
			failures = append(failures, names[m.CallID]+": "+chat.Prefix(start, minWords))
		}
		if i < first || m.Role != RoleTool && m.Text != "" {
			m.Calls = nil
			said = append(said, m)
		}
	}
	notes := []Message{{Role: RoleAssistant, Text: fmt.Sprintf("[%d tool calls were made here, and are left out to fit the context window.]", count)}}
	slices.Sort(failures)
	listed := 0
	for _, failure := range slices.Compact(failures) {
		if listed < maxFailuresListed || strings.Contains(failure, "outcome_unknown") {
			notes = append(notes, Message{Role: RoleAssistant, Text: "[Among them was an error of " + failure + "]"})
			listed++
		}
	}
	return slices.Insert(said, first, notes...)
}

// cutMiddle returns a text within size bytes. It keeps both ends, as a question often follows what was pasted.
func cutMiddle(text string, size int) string {
	if len(text) <= size {
		return text
	}
	half := (size - len(middleCut)) / 2
	return chat.Prefix(text, half) + middleCut + strings.ToValidUTF8(text[len(text)-half:], "")
}
