package cli

import (
	_ "embed"
	"io"
)

// configSchema is made from the types in config and their comments.
//
//go:embed schema.json
var configSchema string

type schemaCmd struct{}

func (schemaCmd) Help() string {
	return examples("Editors that use yaml-language-server find it by this first line of spool.yaml:\n\n\t# yaml-language-server: $schema=spool.schema.json",
		"spool schema > spool.schema.json")
}

func (schemaCmd) Run(e *env) error {
	_, err := io.WriteString(e.out, configSchema)
	return err
}
