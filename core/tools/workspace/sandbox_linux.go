package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// maxTasks caps the processes and threads of one command. The kernel exempts a daemon that runs as root.
	maxTasks = 512
	// niceness lets the daemon go first.
	niceness = 10
	// account is the sandbox's /etc/passwd. Some programs fail for a user without a name.
	account = "agent:x:1000:1000::" + mountPoint + ":/bin/sh\n"

	// prelude sets the limits, and says on descriptor 4 that the sandbox stands. Shells differ
	// in their letter for tasks. If the daemon has died meanwhile, the echo fails and nothing runs.
	prelude = `ulimit -c 0 && ulimit -f %d && ulimit -d %d && { ulimit -u %[3]d || ulimit -p %[3]d || :; } 2>/dev/null && echo >&4 && exec /bin/sh -c "$@" 4>&-`
)

// run returns once the command and all that it started are dead. The exit code
// of one that ctx has ended is -1. An error means that the command never began.
func (j job) run(ctx context.Context) (exitCode int, err error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return 0, errors.New("bubblewrap (bwrap) is not installed")
	}
	args, err := j.arguments()
	if err != nil {
		return 0, err
	}
	// By descriptor, since a command of the parent agent could turn a sub-agent's path into a link.
	dir, err := j.root.Open(".")
	if err != nil {
		return 0, cause(err)
	}
	defer dir.Close()
	passwd, err := pipeOf(account)
	if err != nil {
		return 0, err
	}
	defer passwd.Close()
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer ready.Close()

	cmd := exec.CommandContext(ctx, bwrap, args...)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + mountPoint, "LANG=C.UTF-8"}
	for name, value := range j.cfg.Commands.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = j.output, j.output, []*os.File{dir, readyEnd, passwd}
	// The session has no terminal to type into. Its group holds the sandbox's first process, whose death ends all others.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	// Go passes on the descriptors that the daemon itself inherited, unless they are marked.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	runtime.LockOSThread() // The signal at the parent's death follows the thread.
	defer runtime.UnlockOSThread()
	if err := cmp.Or(cmd.Start(), readyEnd.Close()); err != nil {
		return 0, err
	}
	_ = unix.Setpriority(unix.PRIO_PGRP, cmd.Process.Pid, niceness)
	if n, _ := ready.Read(make([]byte, 1)); n == 0 {
		err := cmd.Wait()
		return 0, cmp.Or(context.Cause(ctx), fmt.Errorf("%s (%w)", strings.TrimSpace(j.output.String()), err))
	}
	j.started()
	_ = cmd.Wait() // The exit code says it all.
	return cmd.ProcessState.ExitCode(), nil
}

// pipeOf returns a pipe from which a short text can be read.
func pipeOf(text string) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	_, err = w.WriteString(text)
	if err := cmp.Or(err, w.Close()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// systemPaths are what programs need in order to run. The rest of /etc may hold secrets.
func systemPaths(network bool) []string {
	paths := []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/ssl/openssl.cnf",
	}
	if network {
		paths = append(paths, "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf",
			"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates", "/etc/pki/tls/certs", "/etc/pki/ca-trust")
	}
	return paths
}

func (j job) arguments() ([]string, error) {
	c, quota := j.cfg.Commands, j.cfg.Quota.SizeMB<<20
	scratch := strconv.FormatInt(min(quota, c.MemoryMB<<20), 10)
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--cap-drop", "ALL",
		"--uid", "1000", "--gid", "1000", "--hostname", "workspace", "--file", "5", "/etc/passwd",
		"--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev",
		"--size", scratch, "--tmpfs", "/dev/shm", "--remount-ro", "/dev", "--size", scratch, "--tmpfs", "/tmp",
	}
	if c.Network {
		args = append(args, "--share-net")
	}
	for _, path := range systemPaths(c.Network) {
		if mount, err := readOnly(path, c.Hidden); err == nil { // No system has them all.
			args = append(args, mount...)
		}
	}
	for _, path := range c.Mounts {
		mount, err := readOnly(path, c.Hidden)
		if err != nil {
			return nil, fmt.Errorf("the mount %s: %w", path, cause(err))
		}
		args = append(args, mount...)
	}
	const fileUnit = 512
	args = append(args, "--bind-fd", "3", mountPoint, "--remount-ro", "/", "--chdir", mountPoint,
		"/bin/sh", "-c", fmt.Sprintf(prelude, quota/fileUnit, c.MemoryMB<<10, maxTasks), "sh", j.command, "sh")
	return append(args, j.args...), nil
}

// readOnly returns the arguments that show a path at its own place, and cover whatever in it is hidden.
func readOnly(path string, hidden []string) ([]string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	source, err := resolve(path)
	if err != nil {
		return nil, err
	}
	var inside []string
	for _, secret := range hidden {
		if secret, err := resolve(secret); err == nil {
			if rel, err := filepath.Rel(source, secret); err == nil && filepath.IsLocal(rel) {
				inside = append(inside, rel)
			}
		}
	}
	// The deepest go first, so that a folder's cover does not show the names in it.
	slices.SortFunc(inside, func(a, b string) int { return len(filepath.Join(path, b)) - len(filepath.Join(path, a)) })
	args := []string{"--ro-bind", source, path}
	for _, rel := range inside {
		if info, err := os.Stat(filepath.Join(source, rel)); err == nil && info.IsDir() {
			args = append(args, "--size", "4096", "--tmpfs", filepath.Join(path, rel))
		} else {
			args = append(args, "--ro-bind", os.DevNull, filepath.Join(path, rel))
		}
	}
	return args, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// reserved returns the space that a file holds beyond rounding, which fallocate can make far more than its size.
func reserved(info fs.FileInfo) int64 {
	const unit, rounding = 512, 1 << 20
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Blocks*unit - rounding
	}
	return 0
}
