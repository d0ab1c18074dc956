package mcp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// roleVariable has the test binary play a process. The variable WITNESS names where it reports.
const roleVariable = "MCP_TEST_ROLE"

func playing(role, env string) string {
	self, _ := os.Executable()
	return fmt.Sprintf("command: [%q], env: {%s: %s, %s}", self, roleVariable, role, env)
}

func play(role string) {
	switch role {
	case "server":
		fmt.Println("Listening on stdio\n\n{\"level\":\"info\"}")
		_ = childPeer().Run(context.Background(), &sdk.StdioTransport{})
	case "broken":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "launcher":
		self, _ := os.Executable()
		cmd := exec.Command(self)
		cmd.Env = append(os.Environ(), roleVariable+"=stubborn")
		_ = cmd.Run()
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		if conn, err := net.Dial("tcp", os.Getenv("WITNESS")); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	case "daemon":
		cfg, _ := load("spool.yaml", playing("launcher", fmt.Sprintf("WITNESS: %q", os.Getenv("WITNESS"))))
		New(cfg.Tools["srv"], cfg.Scrub, forgetful{}, slog.New(slog.DiscardHandler)).Run(context.Background())
	}
}

type forgetful struct{}

func (forgetful) Get(context.Context, string) (string, error)              { return "", nil }
func (forgetful) Put(context.Context, string, string, time.Duration) error { return nil }

func childPeer() *peer {
	p := newPeer()
	for name, answer := range map[string]func() string{
		"env":   func() string { return strings.Join(slices.Sorted(slices.Values(os.Environ())), "\n") },
		"dir":   func() string { dir, _ := os.Getwd(); return dir },
		"crash": func() string { os.Exit(7); return "" },
		"large": func() string { return strings.Repeat("x", 3<<20) },
		"huge":  func() string { return strings.Repeat("x", maxMessage) },
		"grow":  func() string { p.echo("grown", anyObject); return "" },
	} {
		p.add(&sdk.Tool{Name: name}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return text(answer()), nil })
	}
	return p
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs process groups and a Unix environment")
	}
}

func TestChildGetsOnlyItsVariables(t *testing.T) {
	needUnix(t)
	t.Setenv("OPENAI_API_KEY", "sk-of-the-daemon")
	t.Setenv("HOME", "/home/spool")
	t.Setenv("PATH", "/bin")
	b := start(t, playing("server", "COLOUR: red, NOTES_TOKEN: a-token-for-notes"))
	equal(t, b.call("env", "{}"), "COLOUR=red\nHOME=/home/spool\nMCP_TEST_ROLE=server\nNOTES_TOKEN=[redacted]\nPATH=/bin")
	contains(t, b.call("dir", "{}"), b.entry.MCP.Dir)
}

func TestChildThatCrashesComesBack(t *testing.T) {
	b := start(t, playing("server", ""))
	contains(t, b.fails("crash", "{}", "server_error", true), "exit status 7")
	b.awaitLog("is unavailable")
	equal(t, b.call("echo", `{"a":1}`), `echo {"a":1}`)
	equal(t, b.Health(), nil)
}

func TestChildAnnouncesNewTools(t *testing.T) {
	b := start(t, playing("server", ""))
	b.call("grow", "{}")
	b.Await(t, "the tool is offered", func() bool { return slices.Contains(b.names(), "srv__grown") })
}

func TestLargeMessages(t *testing.T) {
	b := start(t, playing("server", ""))
	equal(t, b.call("large", "{}"), strings.Repeat("x", maxResult)+"\n[The rest of these 3145728 bytes was dropped.]")
	contains(t, b.fails("huge", "{}", "server_error", true), "over the limit of 16 MiB")
}

func TestChildThatCannotStartIsNamed(t *testing.T) {
	b := start(t, playing("broken", "API_TOKEN: a-token-for-notes"))
	equal(t, len(b.offered()), 0)
	equal(t, fmt.Sprint(b.Health()), "the process ended: exit status 3")
	b.awaitLog("cannot log in with [redacted]")

	b = start(t, "command: [no-such-mcp-server]")
	equal(t, len(b.offered()), 0)
	contains(t, b.Health(), `"no-such-mcp-server": executable file not found`)
}

// witness returns an address, and a function that waits for a process to report there, calls end, and waits for that process to die.
func witness(t *testing.T) (string, func(end func())) {
	needUnix(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String(), func(end func()) {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		end()
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Error("the grandchild is still running")
		}
	}
}

func TestStopEndsAServerThatNeverAnswersAndItsChildren(t *testing.T) {
	address, dies := witness(t)
	b := start(t, playing("launcher", fmt.Sprintf("WITNESS: %q", address)))
	dies(b.stop)
}

func TestGrandchildrenDieWithAKilledDaemon(t *testing.T) {
	address, dies := witness(t)
	self, _ := os.Executable()
	daemon := exec.CommandContext(t.Context(), self)
	daemon.Env = []string{roleVariable + "=daemon", "WITNESS=" + address}
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	dies(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
}

func TestMissingFolderIsNotBlamedOnTheProgram(t *testing.T) {
	b := start(t, playing("server", "")+", dir: nowhere")
	b.offered()
	contains(t, b.Health(), "nowhere")
}
