package document

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/spool-bot/spool/core/document/internal/pdftext"
)

// A crafted or damaged file can make a parser loop, overflow its stack or take
// all memory, and Go can recover from none of these. So HTML and PDF are
// converted by a copy of this program, which ends with its one file.
const (
	// converterFlag is a flag so that a program that forgot [Enter] refuses it.
	converterFlag = "--convert-document"
	maxDuration   = time.Minute
	maxMemory     = 512 << 20
	maxStack      = 32 << 20
	exitMemory    = 3
)

// job is what a converter reads from its standard input.
type job struct {
	Format Format
	Data   []byte
}

// outcome is what a converter writes to its standard output.
type outcome struct {
	Document Document
	Problem  string
}

func convertApart(ctx context.Context, format Format, data []byte) (Document, error) {
	limited, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	var output bytes.Buffer
	cmd, input, err := startConverter(limited, &output)
	if err == nil {
		_ = gob.NewEncoder(input).Encode(job{format, data}) // If it fails, so does Wait.
		err = cmd.Wait()
	}
	var out outcome
	if err == nil {
		err = gob.NewDecoder(&output).Decode(&out)
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil && out.Problem == "":
		return out.Document, nil
	case err == nil:
		return Document{}, errors.New(out.Problem)
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	case limited.Err() != nil:
		return Document{}, fmt.Errorf("reading it takes more than %v", maxDuration)
	case exited && exit.ExitCode() == exitMemory:
		return Document{}, fmt.Errorf("reading it takes more than %d MiB of memory", maxMemory>>20)
	case exited:
		return Document{}, fmt.Errorf("its converter crashed (%w)", err)
	}
	return Document{}, fmt.Errorf("its converter cannot be run: %w", err)
}

func startConverter(ctx context.Context, output io.Writer) (cmd *exec.Cmd, input io.Writer, err error) {
	self := "/proc/self/exe" // still this program after an upgrade has replaced its file
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return nil, nil, err
		}
	}
	cmd = exec.CommandContext(ctx, self, converterFlag)
	cmd.Env, cmd.Stdout = []string{}, output
	if input, err = cmd.StdinPipe(); err != nil {
		return nil, nil, err
	}
	return cmd, input, cmd.Start()
}

// Enter converts a file if [Read] has started this process to, and then gives
// exit the status. Otherwise it does nothing. It comes first in main, and in TestMain.
func Enter(exit func(status int)) {
	if len(os.Args) != 2 || os.Args[1] != converterFlag {
		return
	}
	// A terminal or a service manager signals the whole group, and the parent may yet finish its work.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(maxMemory / 2)
	status := make(chan int, 1)
	go func() {
		var j job
		if gob.NewDecoder(os.Stdin).Decode(&j) == nil {
			go func() { status <- j.answer(os.Stdout) }()
			_, _ = io.Copy(io.Discard, os.Stdin) // The parent holds the pipe open for as long as it lives.
		}
		status <- 1
	}()
	go func() {
		awaitTooLarge()
		status <- exitMemory
	}()
	exit(<-status)
}

// awaitTooLarge returns when the process has more than maxMemory.
func awaitTooLarge() {
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > maxMemory {
			return
		}
	}
}

func (j job) answer(w io.Writer) (status int) {
	doc, err := j.convert()
	if len(doc.Text) > maxText {
		err = errTooMuchText
	}
	out := outcome{Document: doc}
	if err != nil {
		out = outcome{Problem: fmt.Sprintf("%.200s", err)}
	}
	if gob.NewEncoder(w).Encode(out) != nil {
		return 1
	}
	return 0
}

func (j job) convert() (Document, error) {
	if j.Format == HTML {
		return fromHTML(j.Data)
	}
	pages, err := pdftext.Pages(j.Data)
	if err != nil {
		return Document{}, err
	}
	doc := Document{Format: PDF}
	var text strings.Builder
	for _, page := range pages {
		doc.Pages = append(doc.Pages, text.Len())
		text.WriteString(norm.NFC.String(page) + "\n")
	}
	doc.Text = text.String()
	return doc, nil
}
