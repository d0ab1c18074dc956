package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools/code"
	"github.com/spool-bot/spool/core/tools/knowledge"
	"github.com/spool-bot/spool/core/tools/mcp"
	"github.com/spool-bot/spool/core/tools/workspace"
)

// maxSkipped is how many of a folder's skipped files are named.
const maxSkipped = 5

// Tools returns a probe for each entry that can be tried without calling it.
func Tools(cfg *config.Config) (probes []Probe) {
	runner := code.NewRunner(slog.New(slog.DiscardHandler))
	for _, name := range slices.Sorted(maps.Keys(cfg.Tools)) {
		entry := cfg.Tools[name]
		var run func(context.Context, *Report)
		switch {
		case entry.MCP != nil:
			run = func(ctx context.Context, r *Report) { tryServer(ctx, cfg, entry, r) }
		case entry.Code != nil:
			run = func(ctx context.Context, r *Report) { tryCode(ctx, runner, entry, r) }
		case entry.Knowledge != nil:
			run = func(ctx context.Context, r *Report) { tryFolder(ctx, cfg, entry, r) }
		case entry.Workspace != nil && entry.Workspace.Commands != nil:
			run = func(ctx context.Context, r *Report) { trySandbox(ctx, entry, r) }
		default:
			continue
		}
		probes = append(probes, Probe{"tool " + name, run})
	}
	return probes
}

func tryServer(ctx context.Context, cfg *config.Config, entry *config.Tool, r *Report) {
	log := slog.New(warnings{r, "compare include, exclude and tools with what spool tool list " + entry.Name + " shows, and exclude a tool that cannot be offered"})
	switch offered, err := mcp.Check(ctx, entry, cfg.Scrub, log); {
	case err != nil && entry.MCP.URL != "":
		r.Fail(err.Error(), "check that the server runs at url, and that auth or headers hold a current credential")
	case err != nil:
		r.Fail(err.Error(), fmt.Sprintf("install %s, run the command by hand in %s, and list the variables that it needs under env", entry.MCP.Command[0], entry.MCP.Dir))
	case offered == 0:
		r.Warn("the MCP server offers no tool", "check include and exclude, and what the credential allows")
	default:
		r.OK(fmt.Sprintf("the MCP server answers (tools: %d)", offered))
	}
}

func tryCode(ctx context.Context, runner *code.Runner, entry *config.Tool, r *Report) {
	if err := runner.Check(ctx, entry); err != nil {
		r.Fail(err.Error(), "correct the code, or if the engine did not start, raise the tool's limits")
		return
	}
	r.OK("the engine takes the code")
}

func tryFolder(ctx context.Context, cfg *config.Config, entry *config.Tool, r *Report) {
	dir := entry.Knowledge.Dir
	documents, skipped, err := knowledge.Check(ctx, cfg, entry)
	switch {
	case err != nil:
		r.Fail(fmt.Sprintf("%s cannot be read: %v", dir, err), "let Spool's user read it, and keep it outside data_dir")
	case documents == 0:
		r.Warn(dir+" holds no document", "put Markdown, text, HTML or PDF files there")
	default:
		r.OK(fmt.Sprintf("%s can be read (documents: %d)", dir, documents))
	}
	if len(skipped) == 0 {
		return
	}
	var named []string
	for _, why := range skipped[:min(len(skipped), maxSkipped)] {
		named = append(named, why.Error())
	}
	if more := len(skipped) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	r.Warn("it skips "+strings.Join(named, ", "), "convert them, make them readable, or move them out")
}

func trySandbox(ctx context.Context, entry *config.Tool, r *Report) {
	if err := workspace.CheckSandbox(ctx, entry.Workspace); err != nil {
		r.Fail("commands will be refused, as the sandbox does not work: "+err.Error(),
			"on Linux, install bubblewrap 0.10 or later and allow unprivileged user namespaces, which Docker's default profile forbids; or remove commands")
		return
	}
	r.OK("the sandbox runs commands")
	if os.Geteuid() == 0 {
		r.Warn("the sandbox is weaker under root", "run Spool as a user of its own")
	}
}

// warnings is a [slog.Handler] that passes a log's warnings to a report.
type warnings struct {
	report *Report
	fix    string
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	words := []string{record.Message}
	for attr := range record.Attrs {
		words = append(words, "("+attr.String()+")")
	}
	w.report.Warn(strings.Join(words, " "), w.fix)
	return nil
}
