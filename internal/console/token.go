package console

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/atomicfile"
)

// minToken is what the config asks of a token too.
const minToken = 16

// TokenPath returns the file that holds the token, unless the config sets one.
func TokenPath(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "console-token") }

// Token returns the config's token, or else that in the file, which it writes if there is none.
func Token(cfg *config.Config) (config.Secret, error) {
	if cfg.Console.Token.Reveal() != "" {
		return cfg.Console.Token, nil
	}
	path := TokenPath(cfg)
	data, err := os.ReadFile(path)
	token := strings.TrimSpace(string(data))
	// A power cut can leave a new file empty.
	if errors.Is(err, fs.ErrNotExist) || err == nil && token == "" {
		token = rand.Text() + rand.Text()
		err = writePrivate(path, token+"\n", err == nil)
		if errors.Is(err, fs.ErrExist) {
			data, err = os.ReadFile(path) // Another node came first.
			token = strings.TrimSpace(string(data))
		}
	}
	switch {
	case err != nil:
		return config.Secret{}, fmt.Errorf("keep the console's token: %w (set console.token, or console.enabled: false)", err)
	case len(token) < minToken:
		return config.Secret{}, fmt.Errorf("the console's token in %s has fewer than %d characters: delete the file to get a new one", path, minToken)
	}
	return config.NewSecret(token), nil
}

// writePrivate makes a whole file at once, which only its owner can read. Unless it is to replace one, it gives [fs.ErrExist] if there is one.
func writePrivate(path, text string, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if replace {
		return atomicfile.Write(path, 0o600, atomicfile.Bytes([]byte(text)))
	}
	return atomicfile.Create(path, 0o600, atomicfile.Bytes([]byte(text)))
}
