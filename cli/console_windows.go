package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// obeysEscapes asks a console to interpret escape codes, and reports whether it will. The classic
// console prints them as they are until it is asked, and before Windows 10 it refuses.
func obeysEscapes(terminal *os.File) bool {
	handle := windows.Handle(terminal.Fd())
	var mode uint32
	if err := windows.GetConsoleMode(handle, &mode); err != nil {
		return false
	}
	return windows.SetConsoleMode(handle, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
