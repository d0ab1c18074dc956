//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestCompletionInRealShells(t *testing.T) {
	for shell, script := range map[string]string{
		"bash": `eval "$(spool completion bash)"; COMP_WORDS=(spool threads ex) COMP_CWORD=2; _spool spool; echo "${COMPREPLY[@]}"`,
		"fish": `spool completion fish | source; complete -C 'spool threads ex'`,
		// Zsh completes only in a terminal, so it is given one.
		"zsh": `zmodload zsh/zpty; zpty z zsh -f; zpty -w z 'bindkey -e; autoload compinit; compinit -uD; source <(spool completion zsh)'
			zpty -w z $'spool threads ex\t\C-aecho '; zpty -w z exit; zpty -r z; zpty -d z`,
	} {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			if err != nil && os.Getenv("CI") == "" {
				t.Skip(shell, "is not installed")
			}
			s := newSite(t)
			s.env = append(s.env, "TERM=xterm", "PATH="+filepath.Dir(binary)+":"+filepath.Dir(path)+":/usr/bin:/bin")
			cmd := s.command("-c", script)
			cmd.Path, cmd.Args[0] = path, shell
			out, err := cmd.CombinedOutput()
			s.holds(string(out), "export", "!delete")
			s.must(err)
		})
	}
}
