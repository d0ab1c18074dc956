package console

import (
	"sync"
	"testing"

	"github.com/spool-bot/spool/config"
)

func TestNodesThatStartTogetherShareOneToken(t *testing.T) {
	for range 100 {
		cfg := &config.Config{DataDir: t.TempDir()}
		var tokens [4]string
		var nodes sync.WaitGroup
		for i := range tokens {
			nodes.Go(func() {
				token, err := Token(cfg)
				tokens[i] = token.Reveal()
				if err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		if tokens != [4]string{tokens[0], tokens[0], tokens[0], tokens[0]} {
			t.Fatalf("the nodes have %q", tokens)
		}
	}
}
