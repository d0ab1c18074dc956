package document

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/spool-bot/spool/core/document/internal/pdftext"
	"github.com/spool-bot/spool/core/internal/child"
)

// converter is the process in which one HTML or PDF file is converted. A file can be too
// large, and a parser of PDF too easily misled, for that to be done in the caller's.
const converter child.Kind[job, outcome] = "--convert-document"

const (
	maxDuration = time.Minute
	maxMemory   = 512 << 20
	maxStack    = 32 << 20
	exitMemory  = 3
)

// job is what a converter is given.
type job struct {
	Format Format
	Data   []byte
}

// outcome is what a converter gives back.
type outcome struct {
	Document Document
	Problem  string
}

func convertApart(ctx context.Context, format Format, data []byte) (Document, error) {
	limited, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	out, err := converter.Run(limited, job{format, data})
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

// Enter converts a file if [Read] has started this process to, and then gives
// exit the status. Otherwise it does nothing. It comes first in main, and in TestMain.
func Enter(exit func(status int)) {
	converter.Enter(exit, func(j job) outcome {
		debug.SetMaxStack(maxStack)
		debug.SetMemoryLimit(maxMemory / 2)
		go func() {
			awaitTooLarge()
			exit(exitMemory)
		}()
		return j.answer()
	})
}

// awaitTooLarge returns when the process has more than maxMemory.
func awaitTooLarge() {
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(used)
		if used[0].Value.Uint64()-used[1].Value.Uint64() > maxMemory {
			return
		}
	}
}

func (j job) answer() outcome {
	doc, err := j.convert()
	if len(doc.Text) > maxText {
		err = errTooMuchText
	}
	if err != nil {
		return outcome{Problem: fmt.Sprintf("%.200s", err)}
	}
	return outcome{Document: doc}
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
