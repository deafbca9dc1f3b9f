// Package filename makes names that Linux, macOS and Windows all take.
package filename

import (
	"regexp"
	"strings"
)

// longest, in bytes, leaves half of the 260 characters of a path on Windows to the folders above.
const longest = 128

var (
	forbidden = regexp.MustCompile(`[<>:"/\\|?*\x00-\x1f]`)
	// Windows takes these for devices, with any suffix.
	device = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$)( *(\.|$))`)
)

// Legal returns name unchanged if every system accepts it, and otherwise a similar name that they do. Different names
// may give the same result, and some systems ignore case.
func Legal(name string) string {
	name = forbidden.ReplaceAllString(name, "_")
	name = device.ReplaceAllString(cut(name), "${1}_$2")
	name = cut(name)
	if name == "" {
		return "_"
	}
	return name
}

func cut(name string) string {
	return strings.TrimRight(strings.ToValidUTF8(name[:min(len(name), longest)], ""), ". ")
}
