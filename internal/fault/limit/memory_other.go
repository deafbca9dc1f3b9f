//go:build !linux

package limit

// processCeilings returns none: ulimit is read on Linux only.
func processCeilings() []ceiling { return nil }
