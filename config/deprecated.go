package config

import (
	"encoding/json"
	"reflect"
	"regexp"
	"time"
)

// The types in this file are frozen copies of those in internal/testfile. They cannot
// be aliases, because apidiff counts a type that moves to another package as changed.

// TestFile is a file of conversation tests, with the keys of the first release.
//
// Deprecated: It does not follow the format as that grows. Use [Types.LoadTests].
type TestFile struct {
	Env    map[string]string
	Stubs  map[string][]Stub
	Allow  []string
	MCP    map[string]map[string]DeclaredTool
	Tests  []Test
	Config *Staged
	places report
}

// Test is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type Test struct {
	Name    string
	Live    *bool
	Timeout time.Duration
	Agent   string
	Channel string
	From    *Person
	Chat    string
	Thread  string
	Server  string
	Direct  bool
	Stubs   map[string][]Stub
	Allow   []string
	Script  map[string][]ScriptRule
	History []Remembered
	Steps   []TestStep
	Expect  Expectation
}

// Person is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type Person struct {
	ID     string
	Name   string
	Email  string
	Groups []string
	Roles  []string
	Guest  bool
	Bot    bool
}

// Stub is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type Stub struct {
	Args    json.RawMessage
	Once    bool
	Result  json.RawMessage
	Error   string
	Message string
}

// DeclaredTool is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type DeclaredTool struct {
	Description string
	Schema      json.RawMessage
}

// Remembered is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type Remembered struct {
	User  string
	Name  string
	Bot   string
	Calls []RememberedCall
}

// RememberedCall is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type RememberedCall struct {
	Call   string
	Args   json.RawMessage
	Result json.RawMessage
	Failed bool
}

// TestStep is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type TestStep struct {
	Say     *string
	React   string
	Press   string
	Card    *ExpectedCard
	Reason  string
	Expire  bool
	From    *Person
	Chat    string
	Thread  string
	Mention *bool
	Expect  Expectation
}

// Expectation is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type Expectation struct {
	Answer    *ExpectedText
	Messages  *ExpectedText
	NoAnswer  bool
	Notice    *ExpectedText
	Calls     []ExpectedCall
	NotCalled []string
	Approvals []ExpectedCard
	Outcome   string
	Failure   *ExpectedText
}

// ExpectedText is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type ExpectedText struct {
	Equals   *string
	Contains []Phrase
	Excludes []Phrase
	Matches  *regexp.Regexp
}

// Phrase is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type Phrase string

// ExpectedCall is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type ExpectedCall struct {
	Tool   string
	Args   json.RawMessage
	Result *ExpectedText
	Error  string
}

// ExpectedCard is a part of a [TestFile].
//
// Deprecated: See [TestFile].
type ExpectedCard struct {
	Tool string
	Args json.RawMessage
	To   string
}

// Where returns the file, line and column of the setting at an address.
func (f *TestFile) Where(setting any) string { return f.places.where(f.places.node(setting)) }

// LoadTests reads a file of tests, and with its variables the config at a path, as [Stage] does.
//
// Deprecated: Use [Types.LoadTests].
func LoadTests(path, configPath string) (*TestFile, error) {
	return toTestFile(StandardTypes().LoadTests(path, configPath))
}

// ParseTests is [LoadTests] for a file in memory. Mistakes are reported as by [Parse].
//
// Deprecated: Use [Types.ParseTests].
func ParseTests(name string, data []byte, configPath string) (*TestFile, error) {
	return toTestFile(StandardTypes().ParseTests(name, data, configPath))
}

func toTestFile(suite *Suite, err error) (*TestFile, error) {
	if err != nil {
		return nil, err
	}
	f := &TestFile{Config: suite.Config, places: suite.places}
	f.copyValue(reflect.ValueOf(f).Elem(), reflect.ValueOf(suite.File).Elem())
	return f, nil
}

// copyValue copies a value into its frozen counterpart, matching fields by name, and gives the copy the original's position.
func (f *TestFile) copyValue(to, from reflect.Value) {
	if from.CanAddr() {
		f.places.places[to.Addr().Interface()] = f.places.places[from.Addr().Interface()]
	}
	switch {
	case from.Type() == to.Type() || from.Kind() == reflect.String:
		to.Set(from.Convert(to.Type()))
	case from.Kind() == reflect.Struct:
		for field, value := range from.Fields() {
			if target := to.FieldByName(field.Name); target.IsValid() {
				f.copyValue(target, value)
			}
		}
	case from.IsNil():
	case from.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		f.copyValue(to.Elem(), from.Elem())
	case from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			f.copyValue(to.Index(i), from.Index(i))
		}
	case from.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for key, value := range from.Seq2() {
			item := reflect.New(to.Type().Elem()).Elem()
			f.copyValue(item, value)
			to.SetMapIndex(key, item)
		}
	}
}
