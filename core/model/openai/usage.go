package openai

import (
	"github.com/spool-bot/spool/core/model"
)

// ticksPerDollar is the unit in which xAI states a cost.
const ticksPerDollar = 1e10

// usage is what a reply has used, under the names of both protocols and of the servers that have their own.
type usage struct {
	Prompt        int64        `json:"prompt_tokens"`
	PromptDetails inputDetails `json:"prompt_tokens_details"`
	Completion    int64        `json:"completion_tokens"`

	Input        int64        `json:"input_tokens"`
	InputDetails inputDetails `json:"input_tokens_details"`
	Output       int64        `json:"output_tokens"`

	Total int64 `json:"total_tokens"`

	DeepSeekCached int64 `json:"prompt_cache_hit_tokens"`
	MistralCached  int64 `json:"num_cached_tokens"`
	MoonshotCached int64 `json:"cached_tokens"`
	// LiteLLMWritten is Anthropic's own field, which that gateway passes on.
	LiteLLMWritten int64 `json:"cache_creation_input_tokens"`

	// Cost is OpenRouter's charge. With the customer's own key for the model, the model's maker charges Upstream beside it.
	Cost        float64 `json:"cost"`
	OwnKey      bool    `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	CostTicks float64 `json:"cost_in_usd_ticks"`
}

type inputDetails struct {
	Cached  int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

// report puts the usage into a completion, unless there is none.
func (u *usage) report(to *model.Completion) {
	if u == nil {
		return
	}
	input, output := max(u.Prompt, u.Input), max(u.Completion, u.Output)
	if input+output <= 0 {
		return
	}
	if input > 0 {
		output = max(output, u.Total-input) // Gemini and xAI count thinking only in the total.
	}
	cost := u.Cost + u.CostTicks/ticksPerDollar
	if u.OwnKey {
		cost += u.CostDetails.Upstream
	}
	cached := max(u.PromptDetails.Cached, u.InputDetails.Cached, u.DeepSeekCached, u.MistralCached, u.MoonshotCached)
	to.Usage = model.Usage{Input: input, Cached: cached, Output: output, Cost: cost}
	to.CacheWrites = max(u.PromptDetails.Written, u.InputDetails.Written, u.LiteLLMWritten)
}
