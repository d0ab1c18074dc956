package cli

type schemaCmd struct{}

func (schemaCmd) Help() string {
	return examples("Editors that use yaml-language-server find it by this first line of spool.yaml:\n\n\t# yaml-language-server: $schema=spool.schema.json",
		"spool schema > spool.schema.json")
}

func (schemaCmd) Run(e *env) error {
	schema, err := e.kinds.Types().Schema()
	if err != nil {
		return err
	}
	_, err = e.out.Write(schema)
	return err
}
