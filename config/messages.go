package config

import "strings"

// Message is Markdown in which {name} stands for a value.
type Message string

// With fills in the message from pairs of a name and its value.
func (m Message) With(pairs ...string) string {
	braced := make([]string, len(pairs))
	for i, s := range pairs {
		if braced[i] = s; i%2 == 0 {
			braced[i] = "{" + s + "}"
		}
	}
	return strings.NewReplacer(braced...).Replace(string(m))
}

// Messages is the wording of all that Spool itself says in a chat. A message
// may use the names that its default uses.
type Messages struct {
	Failed        Message `yaml:"failed"`
	Trace         Message `yaml:"trace"`
	Stopped       Message `yaml:"stopped"`
	JobStopped    Message `yaml:"job_stopped"`
	AlreadyDone   Message `yaml:"already_done"`
	Unknown       Message `yaml:"unknown_outcome"`
	BudgetSpent   Message `yaml:"budget_spent"`
	CutOff        Message `yaml:"cut_off"`
	Attached      Message `yaml:"attached"`
	Working       Message `yaml:"working"`
	Received      Message `yaml:"received"`
	Stranger      Message `yaml:"stranger"`
	WrongChat     Message `yaml:"wrong_chat"`
	NoRole        Message `yaml:"no_role"`
	TooFast       Message `yaml:"too_fast"`
	Backlog       Message `yaml:"backlog"`
	BotLimit      Message `yaml:"bot_limit"`
	NoText        Message `yaml:"no_text"`
	Unreadable    Message `yaml:"unreadable"`
	Unseen        Message `yaml:"unseen"`
	Unsendable    Message `yaml:"unsendable"`
	Greeting      Message `yaml:"greeting"`
	Help          Message `yaml:"help"`
	Status        Message `yaml:"status"`
	Unavailable   Message `yaml:"unavailable"`
	Fresh         Message `yaml:"fresh"`
	Muted         Message `yaml:"muted"`
	NothingToStop Message `yaml:"nothing_to_stop"`
	NotYours      Message `yaml:"not_yours"`
	HandOff       Message `yaml:"hand_off"`

	Card        Message `yaml:"card"`
	CardOpen    Message `yaml:"card_open"`
	Approve     Message `yaml:"approve"`
	Deny        Message `yaml:"deny"`
	Approved    Message `yaml:"approved"`
	Denied      Message `yaml:"denied"`
	Expired     Message `yaml:"expired"`
	Withdrawn   Message `yaml:"withdrawn"`
	Waiting     Message `yaml:"waiting"`
	Voted       Message `yaml:"voted"`
	NotApprover Message `yaml:"not_approver"`
	NotOpen     Message `yaml:"not_open"`
}

func defaultMessages() Messages {
	return Messages{
		Failed:        "Sorry, I could not answer: {reason}. (turn {turn})",
		Trace:         "[See the trace]({url})",
		Stopped:       "Stopped. (turn {turn})",
		JobStopped:    "Stopped the background job of {agent}. (job {job})",
		AlreadyDone:   "Already done: {tools}.",
		Unknown:       "The outcome of {tool} is unknown: it was interrupted, and I did not run it again. Please check whether it took effect. (turn {turn})",
		BudgetSpent:   "I had to stop: the budget {budget} is spent. (turn {turn})",
		CutOff:        "_The answer was cut off at the model's token limit._",
		Attached:      "The answer is long, so it is attached as a file.",
		Working:       "Working: {activity}…",
		Received:      "Working on it.",
		Stranger:      "You are not on this bot's list. To be added, give its operator your id: {id}",
		WrongChat:     "I am not set up to answer in this chat. Its id is {id}",
		NoRole:        "You do not have a role that this assistant requires.",
		TooFast:       "That is more than {limit} messages a minute, so I am skipping some. Please wait, then send them again.",
		Backlog:       "{limit} messages are already waiting here, so I am skipping new ones. Please send them again later.",
		BotLimit:      "I have answered bots {limit} times in a row here, and will go on once a person writes.",
		NoText:        "I cannot read that kind of message. Please write your question.",
		Unreadable:    "I cannot read {file}: {reason}.",
		Unseen:        "I could not look at the images, so this answer does not take them into account.",
		Unsendable:    "I could not send the file {file}.",
		Greeting:      "Hello! Ask me anything, or write !help for my commands.",
		Help:          "/stop cancels what I am doing for you\n/new starts afresh\n/mute silences me here until I am mentioned\n/status shows what is running\n/help shows this\n{commands}\nEach also works with ! in place of the slash.",
		Status:        "Running: {running}\nQueued: {queued}\nWaiting for approval: {waiting}",
		Unavailable:   "Unavailable: {tool} ({reason})",
		Fresh:         "Starting afresh: I no longer remember this conversation.",
		Muted:         "I will stay quiet here until I am mentioned.",
		NothingToStop: "Nothing is running here.",
		NotYours:      "Only the person who asked, or an admin, can do that here.",
		HandOff:       "Please take over. I will stay quiet here until I am mentioned.",

		Card:        "**Approval needed:** {tool}, asked by {asker}",
		CardOpen:    "Approvals: {votes} of {quorum}. Open until {expires}. Use the buttons, or write `!approve {id}` or `!deny {id} reason`.",
		Approve:     "Approve",
		Deny:        "Deny",
		Approved:    "Approved by {who} at {time}.",
		Denied:      "Denied by {who} at {time}. {reason}",
		Expired:     "Expired at {time} without a decision.",
		Withdrawn:   "Withdrawn at {time}: the turn has ended.",
		Waiting:     "Waiting for approval of {tools}.",
		Voted:       "Your decision is recorded.",
		NotApprover: "You may not decide this request.",
		NotOpen:     "No open request has that id.",
	}
}
