//go:build !unix

package mcp

import (
	"os"
	"os/exec"
)

// startGroup starts a process. Without process groups, its children end only when they see their input close.
func startGroup(cmd *exec.Cmd) (sweep func(), err error) { return func() {}, cmd.Start() }

func stopGroup(leader *os.Process, force bool) {
	if force {
		_ = leader.Kill()
	}
}
