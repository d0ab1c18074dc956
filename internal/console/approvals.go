package console

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/shell"
)

// maxReason is how many bytes of the reason for a denial are kept, as in a chat.
const maxReason = 500

type approvalView struct {
	ID      string             `json:"id"`
	Turn    chat.TurnID        `json:"turn"`
	Tool    string             `json:"tool"`
	State   chat.ApprovalState `json:"state"`
	Expires time.Time          `json:"expires"`
	// Card is the Markdown that the chat is shown. It holds the arguments whole, with no character hidden.
	Card string `json:"card"`
	// Approvers are who may decide by today's rule.
	Approvers  []string `json:"approvers"`
	MayApprove bool     `json:"mayApprove"`
	MayDeny    bool     `json:"mayDeny"`
}

// operator is whoever has signed in: the same person as in the test chat.
func operator() chat.Sender {
	return chat.Sender{Channel: config.ConsoleChannel, ID: config.ConsoleOperator}
}

func (c *console) approval(a *chat.Approval) approvalView {
	may := func(approve bool) bool {
		return a.State == chat.ApprovalOpen && shell.MayVote(c.Config, a, operator(), approve)
	}
	v := approvalView{
		ID: a.ID, Turn: a.Turn, Tool: a.Tool, State: a.State, Expires: a.Expires, Card: c.Config.Scrub(shell.Card(c.Config, a)),
		Approvers: []string{a.Asker.Key()}, MayApprove: may(true), MayDeny: may(false),
	}
	if rule := c.Config.ApprovalOf(a.Rule); rule != nil && len(rule.Approvers) > 0 {
		v.Approvers = rule.Approvers
	}
	return v
}

func (c *console) approvals(r *http.Request) (any, error) {
	return pageAfter(r, c.Store.Undecided, store.ApprovalMark, func(a chat.Approval) approvalView { return c.approval(&a) })
}

func (c *console) decide(r *http.Request) (any, error) {
	var decision struct {
		Approve *bool
		Reason  string
	}
	if err := decode(r, &decision); err != nil {
		return nil, err
	} else if decision.Approve == nil {
		return nil, refusal(http.StatusBadRequest, "approve must be true or false.")
	}
	a, err := c.Store.OpenApproval(r.Context(), chat.Prefix(r.PathValue("id"), maxParam))
	now := time.Now()
	switch {
	case err != nil:
		return nil, err
	case a == nil || !now.Before(a.Expires):
		return nil, refusal(http.StatusConflict, "That approval is no longer open.")
	case !shell.MayVote(c.Config, a, operator(), *decision.Approve):
		return nil, refusal(http.StatusForbidden, "The approval's rule does not let the console decide it. See console.approves_as.")
	}
	vote := &chat.Vote{Approval: a.ID, By: operator(), At: now, Approve: *decision.Approve, Quorum: 1}
	if rule := c.Config.ApprovalOf(a.Rule); rule != nil {
		vote.Quorum = rule.Quorum
	}
	if !vote.Approve {
		vote.Reason = chat.Prefix(strings.Join(strings.Fields(c.Config.Scrub(decision.Reason)), " "), maxReason)
	}
	return done{true}, c.Store.Accept(r.Context(), chat.Arrival{Key: "console:" + rand.Text(), At: now, Vote: vote})
}
