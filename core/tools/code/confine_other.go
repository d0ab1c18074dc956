//go:build !linux

package code

import "os"

func executable() (string, error) { return os.Executable() }

func confine() error { return nil }
