package main

import (
	"net/http"
	"slices"
	"testing"

	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestFirstCommandDelegatesWithoutAConfig(t *testing.T) {
	s, model := newSite(t), fakemodel.New(t)
	s.write(".env", "OPENAI_BASE_URL="+model.URL()+"\nOPENAI_API_KEY="+fakemodel.Key+"\n")
	model.Script(func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.Input() == "count the apples":
			return fakemodel.Reply{Text: "seven apples"}
		case len(r.Results()) > 0:
			return fakemodel.Reply{Text: r.Results()[0]}
		case slices.Contains(r.Tools, "delegate_subagent"):
			return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "delegate_subagent", Args: `{"agent":"self","task":"count the apples"}`}}}
		}
		return fakemodel.Reply{Text: "I cannot delegate."}
	})
	out, _ := s.run("", "how many?\n", 0)
	s.holds(out, "seven apples")
}

func TestFirstCommandAnswersWithAModelThatTakesNoTools(t *testing.T) {
	s, model := newSite(t), fakemodel.New(t)
	s.write(".env", "OPENAI_BASE_URL="+model.URL()+"\nOPENAI_API_KEY="+fakemodel.Key+"\n")
	model.Script(func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Tools) > 0 {
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "gemma3:4b does not support tools"}
		}
		return fakemodel.Reply{Text: "echo: " + r.Input()}
	})
	out, _ := s.run("", "apple\n", 0)
	s.holds(out, "echo: apple")
}
