package discord

import (
	"context"
	"fmt"
	"time"

	"github.com/spool-bot/spool/channels"
)

// Discord resets the token of a bot that starts more than 1,000 sessions in a
// day. This budget allows 820, and is stored, so that a crash loop keeps to it.
const (
	identifyBurst = 100
	identifyEvery = 2 * time.Minute
	// identifyReserve is left unused of Discord's own count, which includes other programs with the same token.
	identifyReserve = 10
)

// gatewayURL returns where to start a session, unless Discord's count leaves no room for one.
func (c *Client) gatewayURL(ctx context.Context) (string, error) {
	var gateway struct {
		URL   string `json:"url"`
		Limit *struct {
			Remaining  int     `json:"remaining"`
			ResetAfter float64 `json:"reset_after"`
		} `json:"session_start_limit"`
	}
	if err := c.get(ctx, path("gateway", "bot"), &gateway); err != nil {
		return "", fmt.Errorf("find the gateway: %w", checkToken(err))
	}
	if limit := gateway.Limit; limit != nil && limit.Remaining <= identifyReserve {
		return "", overBudget(seconds(limit.ResetAfter / 1000))
	}
	return gateway.URL, nil
}

// spendIdentify takes one session from the budget, which is stored as the time at which it is full again.
func (c *Client) spendIdentify(ctx context.Context) error {
	key := c.key("identify")
	stored, err := c.state.Get(ctx, key)
	if err != nil {
		return fmt.Errorf("read the login budget: %w", err)
	}
	full, _ := time.Parse(time.RFC3339, stored) // None is a full budget.
	debt := max(time.Until(full), 0) + identifyEvery
	if wait := debt - identifyBurst*identifyEvery; wait > 0 {
		return overBudget(wait)
	}
	if err := c.state.Put(ctx, key, time.Now().Add(debt).UTC().Format(time.RFC3339), debt); err != nil {
		return fmt.Errorf("store the login budget: %w", err)
	}
	return nil
}

func overBudget(wait time.Duration) error {
	err := fmt.Errorf("too many logins: waiting %s, or Discord would reset the token", wait.Round(time.Second))
	return &channels.Error{Class: channels.Unsent, Wait: wait, Err: err}
}
