package channels

// Report takes what is found when a bot's set-up is examined. A fix is empty if the problem's text gives it.
type Report interface {
	OK(fact string)
	// Warn reports a problem that does not keep the bot from working, and how to fix it.
	Warn(problem, fix string)
	Fail(problem, fix string)
}

// ReportCall reports the error of a call that was made to examine a bot.
func ReportCall(r Report, err error) {
	fix := "check the network, HTTPS_PROXY and api_url, and try again"
	if Permanent(err) {
		fix = ""
	}
	r.Fail(err.Error(), fix)
}
