package agents

import (
	"context"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/kind"
)

func TestResourceOutlivesTheConfigsThatShareIt(t *testing.T) {
	t.Parallel()
	var made int
	ended := make(chan string, 3)
	use := func(previous *Builder, token string) (b *Builder, retire func()) {
		b = NewBuilder(Options{})
		defer b.Inherit(previous)()
		kind.Shared(b.lifetime, config.Model{APIKey: config.NewSecret(token)}, func() (int, kind.Service) {
			made++
			return made, func(ctx context.Context) {
				<-ctx.Done()
				ended <- token
			}
		})
		return b, func() {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			b.Services()[0](ctx)
		}
	}
	first, retireFirst := use(NewBuilder(Options{}), "a")
	second, retireSecond := use(first, "a")
	_, retireThird := use(second, "b")
	retireFirst()
	if made != 2 || len(ended) != 0 {
		t.Fatalf("%d were made and %d have ended, want 2 and 0", made, len(ended))
	}
	retireSecond()
	if len(ended) != 1 || <-ended != "a" {
		t.Error("the resource did not end with the last config that had it")
	}
	retireThird()
}
