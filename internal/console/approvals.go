package console

import (
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/policy"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/shell"
)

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

func (c *console) approval(a *chat.Approval) approvalView {
	may := func(approve bool) bool {
		return a.State == chat.ApprovalOpen && policy.MayVote(c.Config, a, policy.Operator(), approve)
	}
	return approvalView{
		ID: a.ID, Turn: a.Turn, Tool: a.Tool, State: a.State, Expires: a.Expires, Card: c.Config.Scrub(shell.Card(c.Config, a)),
		Approvers: policy.Approvers(c.Config, a), MayApprove: may(true), MayDeny: may(false),
	}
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
	if err != nil {
		return nil, err
	}
	now := time.Now()
	vote, err := policy.Vote(c.Config, a, policy.Decision{By: policy.Operator(), Approve: *decision.Approve, Reason: decision.Reason}, now)
	closed := refusal(http.StatusConflict, "That approval is no longer open.")
	if errors.Is(err, policy.ErrClosed) {
		return nil, closed
	}
	if err != nil {
		return nil, refusal(http.StatusForbidden, "The approval's rule does not let the console decide it. See console.approves_as.")
	}
	var late chat.LateVote
	err = c.Store.Accept(r.Context(), chat.Arrival{Key: "console:" + rand.Text(), At: now, Vote: vote, IfLate: &late})
	if err == nil && late.Happened {
		return nil, closed
	}
	return done{true}, err
}
