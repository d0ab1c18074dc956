package turn

// Unseen is the progress of a turn that no chat shows.
type Unseen struct{}

// Text implements [chat.Progress].
func (Unseen) Text(string) {}

// Plan implements [chat.Progress].
func (Unseen) Plan(string) {}

// Activity implements [chat.Progress].
func (Unseen) Activity(string) {}

// Stop implements [chat.Progress].
func (Unseen) Stop() bool { return false }
