package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spool-bot/spool/config"
)

const (
	// grace is how long a child is given at each step: after its input closes, and after SIGTERM.
	grace = 500 * time.Millisecond
	// writeTimeout ends the session of a child that has stopped reading.
	writeTimeout = 30 * time.Second
)

// childTransport is the transport that starts a child. Unlike the SDK's, it ends the
// child's own children too, names its exit status, and bears with stray output.
type childTransport struct {
	cfg    *config.MCPTool
	stderr io.Writer
}

func (p *childTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	if _, err := os.Stat(p.cfg.Dir); err != nil { // Starting there would blame the program.
		return nil, fmt.Errorf("open its dir: %w", err)
	}
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer theirOut.Close()

	c := &child{stdin: stdin, stdout: stdout, lines: bufio.NewReader(stdout), stray: p.stderr, exited: make(chan struct{})}
	c.cmd = exec.Command(p.cfg.Command[0], p.cfg.Command[1:]...) //nolint:gosec,noctx // The config names it, and Close ends it.
	c.cmd.Dir, c.cmd.Env, c.cmd.WaitDelay = p.cfg.Dir, environment(p.cfg.Env), grace
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = theirIn, theirOut, p.stderr
	started := make(chan error)
	go c.run(started)
	if err := <-started; err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	return (&sdk.IOTransport{Reader: c, Writer: c, MaxLineLength: -1}).Connect(ctx) // Read holds the limit.
}

// environment returns the listed variables, and the few without which no launcher finds its files.
func environment(listed map[string]string) []string {
	inherited := []string{"PATH", "HOME"}
	if runtime.GOOS == "windows" {
		inherited = []string{"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP"}
	}
	env := []string{} // Nil would stand for all of the daemon's.
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range listed {
		env = append(env, name+"="+value)
	}
	return env
}

// child is a running server, as a stream of messages in each direction.
type child struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	lines         *bufio.Reader
	unread        []byte
	stray         io.Writer
	exited        chan struct{}
	closing       sync.Once
}

func (c *child) run(started chan<- error) {
	// Linux sends the signal for a parent's death when the thread that forked ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	sweep, err := startGroup(c.cmd)
	started <- err
	if err == nil {
		_ = c.cmd.Wait() // ProcessState has the outcome.
		sweep()
		close(c.exited)
	}
}

// Read passes over the lines that are no message, such as a banner.
func (c *child) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		var next message
		if err := copyLine(&next, c.lines); err != nil && len(next.data) == 0 {
			return 0, c.blame(errors.New("the process closed its output"))
		}
		line := append(bytes.TrimSpace(next.bytes()), '\n')
		if line[0] == '{' && bytes.Contains(line, []byte(`"jsonrpc"`)) {
			c.unread = append(preserve(line[:len(line)-1]), '\n')
		} else {
			_, _ = c.stray.Write(line)
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *child) Write(p []byte) (int, error) {
	_ = c.stdin.SetWriteDeadline(time.Now().Add(writeTimeout)) // Windows has none for pipes.
	n, err := c.stdin.Write(p)
	if err != nil {
		err = c.blame(errors.New("the process does not read its input"))
	}
	return n, err
}

// blame returns the end of the process, if that is what broke a pipe, and else err.
func (c *child) blame(err error) error {
	if c.exits(2 * grace) {
		return fmt.Errorf("the process ended: %v", c.cmd.ProcessState)
	}
	return err
}

func (c *child) exits(within time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(within):
		return false
	}
}

// Close returns once the process has been reaped.
func (c *child) Close() error {
	c.closing.Do(func() {
		_ = c.stdin.Close()
		for _, force := range []bool{false, true} {
			if !c.exits(grace) {
				stopGroup(c.cmd.Process, force)
			}
		}
		<-c.exited
		_ = c.stdout.Close()
	})
	return nil
}

// tail keeps the end of what a child has said outside the protocol.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-kept):]...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// excerpt scrubs much more than it shows, so that no secret shows for having been cut in two.
func (t *tail) excerpt(scrub func(string) string) string {
	const shown = 1000
	t.mu.Lock()
	defer t.mu.Unlock()
	text := scrub(string(t.text))
	return strings.TrimSpace(strings.ToValidUTF8(text[max(0, len(text)-shown):], ""))
}
