package wording

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// plainWord matches a word that needs no quoting. It may not begin with =, which zsh expands.
var plainWord = regexp.MustCompile(`^[\pL\pN_./:+-][\pL\pN_./:=+,@-]*$`)

// ShellWord quotes a text for a POSIX shell, if it needs that.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// ShellPath writes a path so that it can be pasted as an argument on this system.
func ShellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "." + string(filepath.Separator) + path
	}
	switch {
	case runtime.GOOS != "windows":
		return ShellWord(path)
	case plainWord.MatchString(filepath.ToSlash(path)) && !strings.Contains(path, ","):
		return path
	}
	return `"` + path + `"`
}
