package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestDotenv(t *testing.T) {
	env, err := ParseVariables(".env", []byte("\ufeff# keys\r\n\r\n"+`export PLAIN = a b  # why
DOLLAR=pa$SWORD#1
SINGLE='${PLAIN} \n # "x"'
DOUBLE="${PLAIN}\n\"\${X}\" C:\dir" # why
LINES="one
two"
EMPTY=
TWICE=1
TWICE=2
OUTER=file`), vars("OUTER=process"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"PLAIN": "a b", "DOLLAR": "pa$SWORD#1", "SINGLE": `${PLAIN} \n # "x"`, "DOUBLE": "a b\n\"${X}\" C:\\dir",
		"LINES": "one\ntwo", "EMPTY": "", "TWICE": "2", "OUTER": "process",
	} {
		value, set := env(name)
		equal(t, name, []any{value, set}, []any{want, true})
	}
}

func TestDotenvMistakes(t *testing.T) {
	_, err := ParseVariables(".env", []byte("A='1\n2'\nhunter-two\nB=“hunter”\nC=${GONE}\nD=\"hunter"), vars())
	equal(t, "error", fmt.Sprint(err), `.env:3:1: expected NAME=value
.env:4:3: B: these are typographic quotes: use straight ones (")
.env:5:3: the variable GONE is not set
.env:6:3: D: the quote is never closed, or text follows it`)
}

func TestAFolderNamedDotenvIsIgnored(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, ".env"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := Environment(dir); err != nil {
		t.Error(err)
	}
}

func TestFilesThatWerePutTogetherOnWindows(t *testing.T) {
	env, err := ParseVariables(".env", []byte("\ufeffA=1\r\n\ufeffB=2\r\n"), vars())
	if err != nil {
		t.Fatal(err)
	}
	value, _ := env("B")
	equal(t, "after a second byte-order mark", value, "2")

	_, err = ParseVariables(".env", []byte("A=1\nB\x00=\x002\x00"), vars())
	equal(t, "error", fmt.Sprint(err), ".env:2:2: this line is in UTF-32, or in UTF-16 as PowerShell's >> appends it: write it again, and save the file as UTF-8")
}

func FuzzParseVariables(f *testing.F) {
	f.Add([]byte("\ufeff# keys\r\nexport A = a b  # why\nB=\"two\\n${A:-x} \\${A}\"\nC='${ #\n'\nD=${API_KEY}$${"))
	f.Add([]byte("A='1\nB=“x”\nC=${GONE}\n${API_KEY}\n"))
	const secret = "hunter-two-hunter"
	f.Fuzz(func(t *testing.T, data []byte) {
		env, err := ParseVariables(".env", data, vars("API_KEY="+secret))
		if err != nil {
			checkMessages(t, err.Error(), ".env:", secret)
		} else if value, _ := env("API_KEY"); value != secret {
			t.Errorf("the file has replaced a variable of the process with %q", value)
		}
	})
}
