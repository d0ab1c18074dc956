package config

import "github.com/spool-bot/spool/internal/testfile"

// The parts of a [TestFile].
//
// Deprecated: Only spool test has a use for these. They remain for the programs that name them.
type (
	Test           = testfile.Test
	Person         = testfile.Person
	Stub           = testfile.Stub
	DeclaredTool   = testfile.DeclaredTool
	Remembered     = testfile.Remembered
	RememberedCall = testfile.RememberedCall
	TestStep       = testfile.TestStep
	Expectation    = testfile.Expectation
	ExpectedText   = testfile.ExpectedText
	Phrase         = testfile.Phrase
	ExpectedCall   = testfile.ExpectedCall
	ExpectedCard   = testfile.ExpectedCard
)
