package chat

import (
	"strconv"
	"testing"
)

func TestRunningJobsDoNotPushAStoppedOneOutOfView(t *testing.T) {
	var thread Thread
	start := func(id TurnID) { thread.Apply(Arrival{Request: &Request{ID: id, Job: "worker"}}) }
	start("stopped")
	thread.EndJob("stopped", JobStopped)
	for n := range 2 * maxEndedJobs {
		start(TurnID(strconv.Itoa(n)))
	}
	if thread.Job("stopped") == nil {
		t.Error("the stopped job can no longer be resumed")
	}
	for n := range 2 * maxEndedJobs {
		thread.EndJob(TurnID(strconv.Itoa(n)), JobDone)
	}
	start("last")
	if len(thread.Jobs) != maxEndedJobs+1 || thread.Job("39") == nil {
		t.Errorf("the thread keeps %+v", thread.Jobs)
	}
}
