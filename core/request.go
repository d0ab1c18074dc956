package core

import (
	"context"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
)

// request puts what stays the same first, and what changes last, so that providers can cache it.
func (r *run) request(ctx context.Context) (model.Request, error) {
	scope := r.in.Scope
	if r.recalled == nil {
		r.recalled = &memory.Recollection{}
		if r.Memory != nil {
			var err error
			if *r.recalled, err = r.Memory.Recall(ctx, r.in.ThreadID, scope.Turn, scope.Asker, scope.Meter); err != nil {
				return model.Request{}, err
			}
		}
	}
	req := model.Request{
		Preface: r.recalled.Summary, History: r.recalled.Exchanges, Current: r.out.Messages,
		Tools: r.offered.Shown(), NoCalls: r.out.Iterations >= r.MaxIterations, Meter: scope.Meter, Images: scope.Files,
	}
	if r.in.Context != "" {
		req.Current = slices.Insert(slices.Clone(req.Current), 1, model.Message{Role: model.RoleUser, Text: r.in.Context})
	}
	system := append([]string{r.Instructions}, r.offered.Instructions()...)
	if r.Structure != nil {
		req.Schema = r.Structure.Schema.Source()
		system = append(system, r.Structure.instructions())
	} else if r.top() {
		req.Preview = scope.Progress.Text
	}
	if r.top() && !scope.Address.Direct {
		system = append(system, "Several people write in this chat. Each of their messages starts with the writer's name; yours do not.")
	}
	system = append(system, "Today is "+scope.Now().Format("Monday, 2006-01-02")+" ("+scope.Config.Timezone.String()+").")
	if r.in.Briefing != "" {
		system = append(system, r.in.Briefing)
	}
	if req.NoCalls && len(r.offered) > 0 {
		system = append(system, "You may call no more tools. Answer with what you have, and say what is left undone.")
	}
	req.System = strings.TrimSpace(strings.Join(system, "\n\n"))
	return req, nil
}
