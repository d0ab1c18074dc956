package chat_test

import (
	"strconv"
	"testing"

	"github.com/spool-bot/spool/core/chat"
)

func mention(who string, at int) chat.Arrival {
	return chat.Arrival{At: minute(at), Sender: person(who), Request: &chat.Request{ID: chat.TurnID(who), Sender: person(who)}, Follow: true}
}

func TestQueue(t *testing.T) {
	thread := chat.Thread{Turns: []chat.Pending{{ID: "waits", Begun: true, Waiting: true}, {ID: "a"}, {ID: "b"}}}
	equal(t, "next, past a waiting turn", thread.Next().ID, "a")
	thread.Wake("b")
	thread.Wake("unknown")
	equal(t, "next, after waking turns that do not wait", thread.Next().ID, "a")
	thread.Wake("waits")
	equal(t, "next, once woken", *thread.Next(), chat.Pending{ID: "waits", Begun: true})
	for _, id := range []chat.TurnID{"waits", "a", "b"} {
		equal(t, "next", thread.Next().ID, id)
		thread.Remove(id)
		equal(t, "a removed turn", thread.Turn(id), nil)
	}
	equal(t, "next, at the end", thread.Next(), nil)
}

func TestStopAndReset(t *testing.T) {
	thread := chat.Thread{Turns: []chat.Pending{{ID: "a", Begun: true, Waiting: true}, {ID: "b"}}}
	thread.Apply(chat.Arrival{Stop: []chat.TurnID{"a", "unknown"}})
	equal(t, "after a stop", thread.Turns, []chat.Pending{{ID: "a", Begun: true, Stopped: true}, {ID: "b"}})
	thread.Apply(chat.Arrival{Stop: []chat.TurnID{"a", "b"}, Reset: true})
	thread.Apply(chat.Arrival{Stop: []chat.TurnID{"b"}})
	equal(t, "after a reset and a stop", *thread.Turn("b"), chat.Pending{ID: "b", Stopped: true, Forgotten: true})
}

func TestMuteLastsUntilTheNextQuestion(t *testing.T) {
	var thread chat.Thread
	thread.Apply(chat.Arrival{Mute: true})
	thread.Apply(chat.Arrival{Heard: []chat.Remark{{Text: "hm"}}})
	equal(t, "after a remark", thread, chat.Thread{Muted: true})
	question := mention("ann", 0)
	question.Follow = false
	thread.Apply(question)
	equal(t, "after a question", thread, chat.Thread{LastAsker: "work:ann", Joined: minute(0), Turns: []chat.Pending{{ID: "ann", Asker: "work:ann"}}})
}

func TestBotTurnsCountAnswersUntilAPersonWrites(t *testing.T) {
	var thread chat.Thread
	bot := chat.Sender{Channel: "work", ID: "bot", Bot: true}
	thread.Apply(chat.Arrival{Sender: bot, Request: &chat.Request{}})
	thread.Apply(chat.Arrival{Sender: bot, Posts: []chat.Post{{}}})
	thread.Apply(chat.Arrival{Sender: bot, Heard: []chat.Remark{{}}})
	equal(t, "after bots", thread.BotTurns, 2)
	thread.Apply(chat.Arrival{Sender: person("ann"), Heard: []chat.Remark{{}}})
	equal(t, "after a person", thread.BotTurns, 0)
}

func TestFollowers(t *testing.T) {
	var thread chat.Thread
	thread.Apply(mention("ann", 5))
	thread.Apply(mention("ann", 9))
	equal(t, "followers", thread.Followers, []chat.Follower{{Key: "work:ann", Since: minute(5)}})
	equal(t, "before the mention", thread.Follows("work:ann", minute(4)), false)
	equal(t, "at the mention", thread.Follows("work:ann", minute(5)), true)
	equal(t, "someone else", thread.Follows("work:bob", minute(9)), false)

	const limit = 200
	for i := range limit {
		thread.Apply(mention(strconv.Itoa(i), 10))
	}
	equal(t, "followers at the limit", len(thread.Followers), limit)
	equal(t, "the earliest", thread.Follows("work:ann", minute(10)), false)
	equal(t, "the second", thread.Follows("work:0", minute(10)), true)
}
