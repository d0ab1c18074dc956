package wire_test

import (
	"bufio"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model/internal/wire"
	"github.com/spool-bot/spool/internal/descriptors"
)

// TestACallWaitsForADescriptor calls from a child, since the limit holds for the whole process.
func TestACallWaitsForADescriptor(t *testing.T) {
	const serverVariable = "SPOOL_TEST_FEW_DESCRIPTORS"
	url := os.Getenv(serverVariable)
	if url == "" {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		defer server.Close()
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestACallWaitsForADescriptor$", "-test.timeout=1m")
		child.Env = append(os.Environ(), serverVariable+"="+server.URL)
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	call := func() error {
		client := wire.NewClient(&config.Model{BaseURL: url}, "chat", http.Header{})
		_, err := client.Send(t.Context(), "text/plain", []byte("hello"), 100)
		return err
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 64}); err != nil {
		t.Fatal(err)
	}
	var taken []*os.File
	for f, err := os.Open(os.DevNull); err == nil; f, err = os.Open(os.DevNull) {
		taken = append(taken, f)
	}

	logged, log := io.Pipe()
	go descriptors.LogShortages(t.Context(), slog.New(slog.NewTextHandler(log, nil)))
	warning, result := make(chan string, 1), make(chan error, 1)
	go func() {
		line, _ := bufio.NewReader(logged).ReadString('\n')
		warning <- line
	}()
	go func() { result <- call() }()
	select {
	case err := <-result:
		t.Fatalf("the call did not wait: %v", err)
	case line := <-warning:
		if !strings.Contains(line, "limit=64") {
			t.Errorf("the log does not name the limit: %s", line)
		}
	}
	for _, f := range taken {
		_ = f.Close()
	}
	if err := <-result; err != nil {
		t.Fatal(err)
	}
}
