package protocol

import (
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/anthropic"
	"github.com/spool-bot/spool/internal/kind"
)

// Anthropic returns the protocol of Anthropic's Messages API.
func Anthropic() kind.Protocol {
	return kind.Protocol{
		Type:            config.StandardTypes().Protocol(config.Anthropic),
		Connect:         func(cfg *config.Model) model.Provider { return anthropic.New(cfg) },
		List:            anthropic.ListModels,
		CompleteBaseURL: withVersion,
	}
}

// withVersion adds the API's version to an address that lacks it, as Anthropic's own clients take theirs without.
func withVersion(url string) string {
	if strings.Contains(url, "/v1") {
		return url
	}
	return strings.TrimRight(url, "/") + "/v1"
}
