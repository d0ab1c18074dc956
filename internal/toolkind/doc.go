// Package toolkind has the built-in types of tool, a file for each. The tools themselves are under core/tools.
package toolkind
