package storetest

import (
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/store"
)

func jobTests() []test {
	return []test{
		{"jobs run beside their thread's turns, and each other", func(r *fixture) {
			h := r.begin("a", "first")
			one, two := r.beginJob("a", "one"), r.beginJob("a", "two")
			r.ask("a", "second")
			r.equal("queued", r.queued(h), []string{"second"})
			r.noTurn()
			r.finish(h)
			r.finish(r.claim("second"))
			r.endJob(two, store.Failed, "")
			r.endJob(one, store.Answered, "")
			r.equal("jobs", r.jobStates("a"), []chat.JobState{chat.JobDone, chat.JobFailed})
		}},
		{"a job survives a crash, and its report joins the queue as it ends", func(r *fixture) {
			r.beginJob("a", "job")
			r.crash()
			job := r.inherit("job", 1)
			h := r.begin("a", "running")
			r.endJob(job, store.Answered, "report")
			r.noTurn()
			r.finish(h)
			r.equal("whose report", r.claim("report").ReportOf, job.ID)
		}},
		{"a stopped job reports nothing, and goes on from its journal once resumed", func(r *fixture) {
			job, h := r.beginJob("a", "job"), r.begin("a", "running")
			steps := []journal.Step{call("1", journal.Done)}
			r.record(job, store.Progress{Steps: steps})
			r.stop("a", job.ID)
			r.stopped(job)
			r.ok(h.ctx.Err())
			r.endJob(job, store.Stopped, "report")
			r.finish(h)
			r.noTurn()
			r.equal("jobs", r.jobStates("a"), []chat.JobState{chat.JobStopped})
			r.resumeJob("a", job.ID)
			job = r.claim("job")
			r.ok(job.ctx.Err())
			r.equal("outcome, round, steps", []any{job.Outcome, job.Round, job.Steps}, []any{"", 1, steps})
		}},
		{"a cancelled job cannot be resumed", func(r *fixture) {
			job, a := r.beginJob("a", "job"), r.arrival("a", "ann")
			a.Stop, a.Cancel = []chat.TurnID{job.ID}, true
			r.accept(a)
			r.stopped(job)
			r.endJob(job, store.Stopped, "")
			r.resumeJob("a", job.ID)
			r.noTurn()
			r.equal("jobs", r.jobStates("a"), []chat.JobState{chat.JobCancelled})
		}},
		{"a job waits for an approval, which its thread knows of", func(r *fixture) {
			job := r.beginJob("b", "job")
			a := r.approval(job, "ap")
			r.suspend(job, a)
			r.equal("what a turn knows", r.begin("b", "running").Elsewhere, []chat.Approval{a})
			r.vote(a, "bob", true)
			r.claim("job")
		}},
	}
}

func (r *fixture) beginJob(room, task string) *held {
	r.t.Helper()
	a := r.question(room, "ann", task)
	a.Request.Job = "worker"
	r.accept(a)
	return r.claim(task)
}

func (r *fixture) endJob(job *held, outcome store.Outcome, report string) {
	r.t.Helper()
	end := store.Ending{Outcome: outcome}
	if report != "" {
		end.Report = r.question(job.Address.Chat, "ann", report).Request
		end.Report.ReportOf = job.ID
	}
	r.ok(r.Finish(r.ctx, job.Claim, store.Progress{}, end))
}

func (r *fixture) resumeJob(room string, job chat.TurnID) {
	r.t.Helper()
	a := r.arrival(room, "ann")
	a.Resume = []chat.TurnID{job}
	r.accept(a)
}

func (r *fixture) jobStates(room string) []chat.JobState {
	r.t.Helper()
	return each(r.thread(room).Jobs, func(j chat.Job) chat.JobState { return j.State })
}
