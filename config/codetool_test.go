package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// codeTool has the settings from line 7 on.
func codeTool(settings string) string {
	return base + "tools:\n  t:\n    type: code\n    description: d\n    " + strings.ReplaceAll(settings, "\n", "\n    ") + "\n"
}

func TestCodeToolMistakes(t *testing.T) {
	dir := folder(t, map[string]string{"bad.ts": "\ufeffconst a: number = 1\r\nreturn a +* 2\r\n"})
	for settings, want := range map[string]string{
		"memory_mb: 64":                                          `spool.yaml:4:3: the tool "t" needs code`,
		"code: ' '":                                              "spool.yaml:7:11: the code is empty",
		"code: return 1\nfile: bad.ts":                           "spool.yaml:8:11: a code tool takes code or file, not both",
		"code: return 1\nmemory_mb: 1":                           "spool.yaml:8:16: memory_mb must be between 4 and",
		"code: return )":                                         `spool.yaml:7:11: javascript: Unexpected ")"`,
		"code: |\n  let a = 1\n\n  let b: 1":                     "spool.yaml:10:11: javascript: Expected",
		"code: |\n  if (args.a) {\n  return 1":                   "spool.yaml:9:11: javascript: Unexpected end of file",
		"code: |\n  1\n  return require('fs')":                   `spool.yaml:9:11: javascript: cannot import "fs"`,
		"code: |\n  import './bad.ts'\n  export default () => 1": `spool.yaml:8:11: javascript: cannot import "./bad.ts"`,
		"file: bad.ts":                                           `bad.ts:2:11: typescript: Unexpected "*"`,
		"file: none.js":                                          "spool.yaml:7:11: open ",
	} {
		if _, err := Parse(filepath.Join(dir, "spool.yaml"), []byte(codeTool(settings)), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v\nwant %s", settings, err, want)
		}
	}
}

func TestCodeToolExpandsNoVariables(t *testing.T) {
	tool := mustParse(t, codeTool("code: |\n  return `${HOME} $${args.price} ${args.a ?? 1} {{ x }}`"), anyVar).Tools["t"]
	if want := "`${HOME} $${args.price} ${args.a ?? 1} {{ x }}`"; !strings.Contains(tool.Code.Program.Script, want) || !tool.ReadOnly {
		t.Errorf("got %+v", tool.Code)
	}
}

func TestCodeToolFingerprintFollowsTheCode(t *testing.T) {
	fingerprint := func(above, code string) string {
		return mustParse(t, above+codeTool("code: "+code), nil).Tools["t"].Fingerprint
	}
	equal(t, "moved down", fingerprint("\n\n", "return 1"), fingerprint("", "return 1"))
	equal(t, "the same after a change", fingerprint("", "return 2") == fingerprint("", "return 1"), false)
}
