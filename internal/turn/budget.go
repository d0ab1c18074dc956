package turn

import (
	"context"
	"strconv"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/store"
)

// spentError names a budget that is spent, as in "of 5000 tokens per user and day".
type spentError string

func (e spentError) Error() string { return "the budget " + string(e) + " is spent" }

// Reason implements the error that [core.Reason] looks for.
func (e spentError) Reason() string { return e.Error() }

// Charge implements [model.Meter]. The usage is stored with the turn's next commit.
func (u *run) Charge(used model.Usage) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.usage, u.next.Spent = u.usage.Plus(used), u.next.Spent.Plus(used)
}

// Allow implements [model.Meter].
func (u *run) Allow(ctx context.Context) error {
	u.mu.Lock()
	turn, uncommitted := u.usage, u.next.Spent
	u.mu.Unlock()
	budgets := u.Config.Budgets
	if u.claim.Sender.Visitor() {
		budgets = u.Config.VisitorBudgets(u.claim.Address.Channel)
	}
	for _, budget := range budgets {
		used, whose, per := turn, "turn "+string(u.claim.ID), "turn"
		if budget.Per != "turn" {
			account, from := u.account(budget.Per), store.DayOf(u.scope.Now())
			if budget.Every == "month" {
				from = from.FirstOfMonth()
			}
			stored, err := u.Queue.Spent(ctx, account, from)
			if err != nil {
				return unreadable(err)
			}
			used, whose, per = stored.Plus(uncommitted), account.Kind+" "+account.Name, budget.Per+" and "+budget.Every
		}
		if limit := exceeded(budget, used); limit != "" {
			spent := spentError("of " + limit + " per " + per)
			alert := "For " + whose + ", " + spent.Error() + "."
			u.Alert(ctx, alert, alert)
			return tools.Halt(spent)
		}
	}
	return nil
}

func (u *run) account(kind string) (found store.Account) {
	for _, account := range store.Accounts(u.claim.Request) {
		if account.Kind == kind {
			found = account
		}
	}
	return found
}

// exceeded returns the limit of a budget that usage has reached, or "".
func exceeded(budget config.Budget, used model.Usage) string {
	switch {
	case budget.Tokens > 0 && used.Tokens() >= budget.Tokens:
		return strconv.FormatInt(budget.Tokens, 10) + " tokens"
	case budget.Cost > 0 && used.Cost >= budget.Cost:
		return strconv.FormatFloat(budget.Cost, 'f', -1, 64) + " in cost"
	}
	return ""
}
