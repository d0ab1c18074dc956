package child

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

const errand Kind[string, string] = "--test-child"

func TestMain(m *testing.M) {
	errand.Enter(os.Exit, func(task string) string {
		switch task {
		case "hang":
			time.Sleep(time.Hour)
		case "crash":
			panic("on purpose")
		case "open":
			_, err := os.Open(os.DevNull)
			return fmt.Sprint(err)
		}
		return os.Getenv(task)
	})
	m.Run()
}

func TestChildHasNoVariablesAndOpensNothing(t *testing.T) {
	t.Setenv("PROVIDER_KEY", "hush")
	if got, err := errand.Run(t.Context(), "PROVIDER_KEY"); got != "" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := errand.Run(t.Context(), "open"); runtime.GOOS == "linux" && !strings.Contains(got, "too many open files") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCrashComesWithItsCause(t *testing.T) {
	_, err := errand.Run(t.Context(), "crash")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !bytes.Contains(exit.Stderr, []byte("on purpose")) {
		t.Errorf("got %v", err)
	}
}

// The kernel closes the pipe of a parent that is killed.
func TestChildEndsWithItsInput(t *testing.T) {
	var input bytes.Buffer
	self, err := executable()
	if err := errors.Join(err, gob.NewEncoder(&input).Encode("hang")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, string(errand))
	cmd.Stdin = &input
	if out, err := cmd.CombinedOutput(); len(out) > 0 || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %q, %v", out, err)
	}
}
