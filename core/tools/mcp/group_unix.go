//go:build unix

package mcp

import (
	"os"
	"os/exec"
	"syscall"
)

// startGroup starts a process in a group of its own. Sweep, to be called once it is reaped, kills what is left of that.
//
// A launcher such as npx runs the server as a grandchild, which no signal for
// a parent's death reaches. So a shell joins the group, and kills all of it when
// its input closes, as that does however the daemon ends.
func startGroup(cmd *exec.Cmd) (sweep func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard := exec.Command("/bin/sh", "-c", `trap "" TERM HUP; read line; kill -s KILL 0`) //nolint:noctx // It has to outlive the daemon.
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true, Pgid: cmd.Process.Pid}
	_, err = guard.StdinPipe() // Wait closes it.
	guarded := err == nil && guard.Start() == nil
	return func() {
		stopGroup(cmd.Process, true)
		if guarded {
			_ = guard.Wait()
		}
	}, nil
}

func stopGroup(leader *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
		_ = leader.Kill() // It may have left its group.
	}
	_ = syscall.Kill(-leader.Pid, signal)
}
