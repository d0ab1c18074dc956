package mcp

import "syscall"

// dieWithParent covers a system that has no shell, as a minimal container does not.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
