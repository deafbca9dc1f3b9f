//go:build !windows

package cli

import "os"

// obeysEscapes reports whether a terminal interprets escape codes, as all do but Windows's classic console.
func obeysEscapes(*os.File) bool { return true }
