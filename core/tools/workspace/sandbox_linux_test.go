package workspace

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func newSandbox(t *testing.T, settings string) agent { return sandboxed(newAgent(t, settings)) }

func sandboxed(a agent) agent {
	a.Helper()
	if err := CheckSandbox(a.Context(), a.cfg.Tools["w"].Workspace); err != nil && os.Getenv("CI") == "" {
		a.Skipf("bubblewrap does not work here: %v", err)
	} else {
		a.must(err)
	}
	return a
}

func (a agent) execute(command string, more ...any) (s status) {
	a.Helper()
	if got := a.call("execute", append([]any{"command", command}, more...)...); json.Unmarshal([]byte(got), &s) != nil {
		a.Fatalf("%s: got %s", command, got)
	}
	return s
}

// hold makes a pipe, and returns a command whose grandchild, in a session of its own, keeps that open
// for good. Await returns once it does, with a function that waits until it is dead.
func (a agent) hold() (command string, await func() (dead func())) {
	a.Helper()
	a.read("list", ".")
	path := a.path("pipe")
	a.must(syscall.Mkfifo(path, 0o600))
	return "(setsid sh -c 'exec 3>pipe; echo >&3; exec sleep 9999' &); sleep 9999", func() func() {
		pipe, err := os.Open(path)
		a.must(err)
		_, err = bufio.NewReader(pipe).ReadString('\n')
		a.must(err)
		return func() {
			_, err := io.Copy(io.Discard, pipe)
			a.must(err)
			a.must(pipe.Close())
		}
	}
}

func TestCommandsShareTheFolder(t *testing.T) {
	a := newSandbox(t, "commands: true")
	a.is(a.change("write", "in", "text", "abc"), "")
	a.is(a.call("execute", "command", "tr a-z A-Z <in >out; pwd; echo oops >&2; cat; exit 3"), `{"exit_code":3,"output":"/workspace\noops\n"}`)
	a.is(a.read("read", "out"), "ABC")
	a.is(a.in(a.thread, "sub").execute("touch mine; ls . ../workspace/..| grep -xE 'in|mine'").Output, "mine\n")

	a.execute("mkfifo pipe; printf 'echo 1' >run; chmod +x run")
	a.has(a.read("read", "pipe"), "wrong_type: ")
	a.has(a.read("list", "pipe"), "not a directory")
	a.has(a.in(a.thread, "pipe").read("list", "."), "workspace_unavailable: ")
	a.has(a.change("replace", "run", "old", "1", "text", "2"), "replaced")
	a.is(a.execute("./run").Output, "2\n")
}

func TestArgsReachACommandAsText(t *testing.T) {
	a := newSandbox(t, "commands: true")
	a.is(a.execute(`printf '[%s]' "$@"; echo $#`, "args", []any{"it's; echo $(id)", "", "-n", "7"}).Output, "[it's; echo $(id)][][-n][7]4\n")
	a.has(a.call("execute", "command", ":", "args", []any{"a\x00"}), "invalid_arguments: ")
}

func TestCommandsSeeOnlyWhatIsListed(t *testing.T) {
	t.Setenv("PROVIDER_KEY", "hush")
	shown := t.TempDir()
	a := agent{T: t}
	for name, text := range map[string]string{"public": "open", "spool/.env": "A=hush", "spool/other": "hush", "spool/data/spool.db": "hush", "spool/kit/tool": "kit"} {
		a.put(filepath.Join(shown, name), text)
	}
	unlisted := filepath.Join(t.TempDir(), "unlisted")
	a.put(unlisted, "hush")
	inherited, err := syscall.Open(unlisted, syscall.O_RDONLY, 0) // as a service manager may leave one
	a.must(err)
	defer syscall.Close(inherited)

	a = sandboxed(newAgentIn(t, filepath.Join(shown, "spool"), fmt.Sprintf("commands: {env: {MODE: test}, mounts: [%q, kit]}", shown)))
	a.is(a.in("work:other").change("write", "f", "text", "hush"), "")
	a.is(a.execute("env | grep -vE '^(PWD|SHLVL|_)=' | sort").Output, "HOME=/workspace\nLANG=C.UTF-8\nMODE=test\nPATH=/usr/local/bin:/usr/bin:/bin\n")
	a.is(a.execute("cd "+shown+"; find . -type f | sort; cat public spool/kit/tool").Output, "./public\n./spool/kit/tool\nopenkit")
	a.is(a.execute("whoami; wc -l </etc/passwd").Output, "agent\n1\n")
	a.has(a.execute("cat "+unlisted).Output, "No such file")
	a.has(a.execute("touch "+shown+"/new").Output, "Read-only")
	a.is(a.execute("exec ls /proc/self/fd").Output, "0\n1\n2\n3\n") // The last is that of the listing.
	a.is(a.execute("grep -ls PROVIDER_KEY /proc/*/environ").Output, "")
}

func TestCommandsHaveNoNetworkUnlessGivenIt(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("it takes bash to open a connection")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dial := fmt.Sprintf("bash -c ': >/dev/tcp/%s' && echo connected", strings.Replace(listener.Addr().String(), ":", "/", 1))
	a := newSandbox(t, "commands: true")
	a.has(a.execute(dial).Output, "refused")
	a.is(newSandbox(t, "commands: {network: true}").execute(dial).Output, "connected\n")
}

func TestCommandsAreRefusedWithoutASandbox(t *testing.T) {
	a := newAgent(t, "commands: true")
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	a.has(a.call("execute", "command", "touch ran"), "no_sandbox: The command was refused, as the sandbox does not work: bubblewrap (bwrap) is not installed")
	a.must(os.WriteFile(filepath.Join(bin, "bwrap"), []byte("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"), 0o700))
	a.has(a.call("execute", "command", "touch ran", "background", true), "sandbox does not work: bwrap: No permissions to create new namespace")
	a.is(a.call("processes", "op", "list"), "[]")
	a.is(a.read("list", "."), `{"entries":[]}`)
}

func TestCommandLimits(t *testing.T) {
	a := newSandbox(t, "commands: {memory_mb: 32}, quota: {size_mb: 1, files: 50}")
	out := a.execute("echo first; yes | head -c 5000000; echo last").Output
	a.has(out, "bytes are left out")
	a.is(fmt.Sprint(out[:5], out[len(out)-5:], len(out) < 2*keptOutput+50), "firstlast\ntrue")
	a.has(a.execute("dd if=/dev/zero of=/dev/null bs=64M count=1").Output, "memory")
	a.has(a.execute("for n in 1 2; do head -c 700000 /dev/zero >/tmp/$n; done").Output, "No space left")
	a.has(a.execute("head -c 9000000 /dev/zero >big; wc -c <big; rm big").Output, "1048576")

	for _, command := range []string{
		"mkdir d; for n in 1 2 3; do head -c 700000 /dev/zero >d/$n; done; chmod 0 d",
		"mkdir d; for n in $(seq 60); do : >d/$n; done",
	} {
		a.has(a.execute(command+"; sleep 9999").Stopped, "The workspace may hold")
		a.is(a.change("rmdir", "d", "all", true), "")
	}
	a.has(a.execute("mkdir d; touch $(seq -f d/%g 60)").Stopped, "The workspace may hold")
	a.has(a.call("execute", "command", "true"), "quota_exceeded: ")

	a = newSandbox(t, "commands: {timeout: 2s}")
	a.is(a.call("execute", "command", "echo so far; sleep 9999"), `{"stopped":"it ran for its limit of 2s","output":"so far\n"}`)
	a.is(a.call("execute", "command", "sleep 9999 &"), `{"exit_code":0}`)
}

func TestBackgroundCommandsBelongToTheirThread(t *testing.T) {
	a := newSandbox(t, "commands: true")
	command, await := a.hold()
	id := a.execute("echo up; "+command, "background", true).ID
	dead := await()
	a.has(a.call("processes", "op", "list"), `"running":true`)
	for _, other := range []agent{a.in("work:C2"), a.in(a.thread, "sub")} {
		a.is(other.call("processes", "op", "list"), "[]")
		a.has(other.call("processes", "op", "kill", "id", id), "not_found: ")
	}
	a.has(a.call("processes", "op", "kill", "id", id), `"stopped":"it was killed on request","output":"up\n"`)
	dead()
	a.has(a.call("processes", "op", "output", "id", id), `"output":"up\n"`)

	for range maxRunningInThread {
		a.execute("sleep 9999", "background", true)
	}
	a.has(a.call("execute", "command", "true"), "too_many_processes: ")
	a.is(a.in("work:C2").execute("echo ok").Output, "ok\n")
}

func TestCommandsEndWithTheirFolderOrHost(t *testing.T) {
	a := newSandbox(t, "commands: true")
	for _, end := range []func(){func() { a.must(Remove(a.cfg.DataDir, a.thread)) }, a.host.Close} {
		command, await := a.hold()
		a.execute(command, "background", true)
		dead := await()
		end()
		dead()
		a.is(a.call("processes", "op", "list"), "[]")
	}
	a.has(a.call("execute", "command", "true"), "cancelled: ")
}

func TestCommandsDieWithTheDaemon(t *testing.T) {
	if dir := os.Getenv("DAEMON_DIR"); dir != "" {
		newAgentIn(t, dir, "commands: {timeout: 1h}").execute(os.Getenv("DAEMON_COMMAND"))
		return
	}
	a := newSandbox(t, "commands: true")
	command, await := a.hold()
	daemon := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), "DAEMON_DIR="+a.dir, "DAEMON_COMMAND="+command)
	a.must(daemon.Start())
	dead := await()
	a.must(daemon.Process.Kill())
	_ = daemon.Wait()
	dead()
}
