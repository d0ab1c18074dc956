package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// withSkills loads an agent's settings in a folder that holds files, and returns that folder too.
func withSkills(t *testing.T, agent string, files map[string]string) (*Config, string, error) {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	c, err := Parse(filepath.Join(dir, "spool.yaml"), []byte(strings.Replace(base, "{}", "{"+agent+"}", 1)), nil)
	return c, dir, err
}

func TestAFolderIsASkillOrHoldsSkills(t *testing.T) {
	c, dir, err := withSkills(t, "skills: [all, one, all/refund]", map[string]string{
		"all/refund/SKILL.md": "\ufeff---\r\nname: refund\r\ndescription: >\r\n  Refund\r\n  ${ORDERS}.\r\nmetadata: {a: b}\r\nextra: 1\r\n---\r\n\r\nStep 1\r\n---\r\nStep 2\r\n",
		"all/shared/notes.md": "no skill",
		"all/.draft/SKILL.md": "broken",
		"one/SKILL.md":        "---\nname: übersetzen-2\ndescription: Translate.\n---",
		"one/inner/SKILL.md":  "broken",
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "skills", c.Agents["assistant"].Skills, []Skill{
		{"refund", "Refund ${ORDERS}.", "Step 1\n---\nStep 2", filepath.Join(dir, "all", "refund")},
		{"übersetzen-2", "Translate.", "", filepath.Join(dir, "one")},
	})
	equal(t, "warnings", c.Warnings, []string{filepath.Join(dir, "one", "SKILL.md") + `:2:7: the skill "übersetzen-2" should be in a folder of that name`})
}

func TestABrokenSkillIsAMistakeWithFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"# Just Markdown":                                            "1:1: a skill starts with its name and description",
		"---\nname: a\ndescription: b\n":                             "1:1: a skill starts with",
		"---\n---\nBody":                                             "1:1: the skill needs a name",
		"---\nname: a\n---\n":                                        "2:1: the skill needs a description",
		"---\nname: a\ndescription: ''\n---\n":                       "3:14: description is empty",
		"\n---\nname: a\ndescription: [b]\n---\n":                    "4:14: description must be text",
		"---\nname: a\ndescription: Use when: asked\n---\n":          `3:22: unexpected ":"`,
		"---\nname: My Skill\ndescription: b\n---\n":                 "2:7: name must be",
		"---\nname: a--b\ndescription: b\n---\n":                     "2:7: name must be",
		"---\ndescription: " + strings.Repeat("é", 1025) + "\n---\n": "2:14: description has 1025 characters",
	} {
		_, dir, err := withSkills(t, "skills: a", map[string]string{"a/SKILL.md": text})
		want = filepath.Join(dir, "a", "SKILL.md") + ":" + want
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestMistakesInTheListOfSkills(t *testing.T) {
	const skill = "---\nname: a\ndescription: b\n---\n"
	for agent, want := range map[string]string{
		"skills: [gone]":                   "spool.yaml:2:31: there is no folder",
		"skills: [x], kind: chain":         "a chain runs no loop",
		"skills: [empty]":                  "nor a folder in it has a SKILL.md",
		"skills: [x, y]":                   `spool.yaml:2:34: two skills are named "a"`,
		"skills: [x], tools: [load_skill]": "the tool that loads this agent's skills",
	} {
		_, _, err := withSkills(t, agent, map[string]string{"x/a/SKILL.md": skill, "y/a/SKILL.md": skill, "empty/notes.md": ""})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", agent, err, want)
		}
	}
}
