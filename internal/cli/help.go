package cli

import "strings"

// examples returns a command's detailed help. Kong wraps the text, and leaves indented lines as they are.
func examples(text string, lines ...string) string {
	return strings.TrimSpace(text + "\n\nExamples:\n\n\t" + strings.Join(lines, "\n\t"))
}

func (rootCmd) Help() string {
	return examples("Without a command it serves if a channel is set up, and otherwise chats.",
		"spool init      # write spool.yaml and .env",
		"spool doctor    # try every token and permission",
		"spool chat      # talk to the agent here",
		"spool serve     # run the bots")
}

func (chatCmd) Help() string {
	return examples("It has a store of its own, and starts no platform. From a pipe, each line is a message.",
		"spool chat",
		"spool chat --agent billing --thread refunds",
		`echo "Is invoice 42 paid?" | spool chat`)
}

func (checkCmd) Help() string {
	return examples("It lists every mistake and warning, and the size of each agent's prompt.",
		"spool check",
		"spool check --config staging.yaml")
}

func (toolCmd) Help() string { return toolRunCmd{}.Help() }

func (toolListCmd) Help() string {
	return examples("It connects to each MCP server, and calls no tool.",
		"spool tool list",
		"spool tool list notes")
}

func (toolRunCmd) Help() string {
	return examples("Side effects are real, but for those of a workflow's steps that are pinned or failed.",
		`spool tool run lookup_order '{"order":"42"}'`,
		"spool tool run notes/read_graph",
		`spool tool run refund @args.json --pin order='{"total":40}' --approve`)
}

func (threadsCmd) Help() string {
	return examples("These work whether or not the daemon runs.",
		"spool threads list",
		"spool threads show work:D024BE91L",
		"spool threads delete --user work:U024BE7LH")
}

func (listCmd) Help() string {
	return examples("", "spool threads list", "spool threads list --user work:U024BE7LH --json")
}

func (showCmd) Help() string {
	return examples("", "spool threads show work:D024BE91L", "spool threads show --terminal terminal:default")
}

func (exportCmd) Help() string {
	return examples("", "spool threads export > all.jsonl", "spool threads export --user work:U024BE7LH")
}

func (deleteCmd) Help() string {
	return examples("It cannot be undone, and removes the audit entries of what it erases. In a terminal it asks first if there are any. "+
		"A thread with unfinished turns is kept, and named. Afterwards, spool compact rids the store's file of the text.",
		"spool threads delete work:D024BE91L",
		"spool threads delete --user work:U024BE7LH")
}

func (compactCmd) Help() string {
	return examples("Stop the daemon first. It needs free space for a copy of what the store holds, and is safe to interrupt. With database_url, use VACUUM FULL.",
		"spool compact",
		"spool compact --terminal")
}

func (usageCmd) Help() string {
	return examples("", "spool usage --by user --every month", "spool usage --by turn --since 2026-01-31 --json")
}

func (auditCmd) Help() string {
	return examples("", "spool audit --since 2026-01-31", "spool audit --user work:U024BE7LH --json")
}

func (undeliveredCmd) Help() string {
	return examples("", "spool undelivered", "spool undelivered --json")
}

func (migrateCmd) Help() string {
	return examples("Stop the daemon first. The database must be empty, and the file keeps its contents.",
		"spool migrate",
		"spool migrate --from old/spool.db")
}

func (versionCmd) Help() string { return examples("", "spool version") }
