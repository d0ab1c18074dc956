package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store/bolt"
)

const (
	// errorTrailer carries a command's error, which may come after its output has begun.
	errorTrailer = "Spool-Error"
	// maxError is the most bytes of an error that are sent.
	maxError = 64 << 10
)

// Run runs a command on the store at path, and writes its output.
func Run(ctx context.Context, path string, zone *time.Location, c Command, out io.Writer) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no store to read: %w", err)
	}
	if conn, err := atSocket(path, func(socket string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", socket) }); err == nil {
		defer conn.Close()
		return c.send(ctx, conn, out)
	}
	st, err := bolt.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(c.run(ctx, st, filepath.Dir(path), zone, out), st.Close())
}

// RunOn is [Run] for a store that is open. The threads' workspaces are in dataDir.
func RunOn(ctx context.Context, st Store, dataDir string, zone *time.Location, c Command, out io.Writer) error {
	return c.run(ctx, st, dataDir, zone, out)
}

func (c Command) send(ctx context.Context, conn net.Conn, out io.Writer) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://daemon/", bytes.NewReader(body))
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DialContext:    func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		ReadBufferSize: 4 * maxError, // A trailer must fit in it, escaped.
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("ask the daemon: %w", err)
	}
	defer resp.Body.Close()
	if _, err := io.Copy(out, resp.Body); err != nil {
		return fmt.Errorf("read from the daemon: %w", err)
	}
	if text, _ := url.QueryUnescape(resp.Trailer.Get(errorTrailer)); text != "" {
		return errors.New(text)
	}
	return nil
}

// Handler runs the commands that come through the socket from [Listen].
func Handler(st Store, dataDir string, zone *time.Location) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Trailer", errorTrailer)
		var c Command
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&c)
		if err == nil {
			err = c.run(r.Context(), st, dataDir, zone, w)
		}
		if err != nil {
			w.Header().Set(errorTrailer, url.QueryEscape(chat.Prefix(err.Error(), maxError)))
		}
	})
}

func socketDir(storePath string) string { return storePath + ".run" }

// Listen opens the socket of the store at path, whose lock the caller holds.
// It lies in a folder that only its owner can enter.
func Listen(ctx context.Context, path string) (net.Listener, error) {
	if err := os.RemoveAll(socketDir(path)); err != nil {
		return nil, err
	}
	if err := os.Mkdir(socketDir(path), 0o700); err != nil {
		return nil, err
	}
	return atSocket(path, func(socket string) (net.Listener, error) {
		listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
		if unix, ok := listener.(*net.UnixListener); ok {
			unix.SetUnlinkOnClose(false) // By then, the name that it was given may mean another folder.
		}
		return listener, err
	})
}

// atSocket calls use with a name for a store's socket. Such a name can have only about 100 bytes, which Linux has a way round.
func atSocket[T any](storePath string, use func(socket string) (T, error)) (T, error) {
	const name, maxName = "socket", 100
	socket := filepath.Join(socketDir(storePath), name)
	if len(socket) <= maxName || runtime.GOOS != "linux" {
		return use(socket)
	}
	dir, err := os.Open(socketDir(storePath))
	if err != nil {
		return *new(T), err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name))
}
