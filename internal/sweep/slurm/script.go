package slurm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Worker is the command that a task runs. The IDs of the task's runs are appended to its arguments.
type Worker struct {
	Dir     string // where it starts
	Command []string
}

// script returns an array's batch script. The shell is replaced by the worker with exec, so the worker gets each of
// Slurm's signals exactly once, whether it is sent to the shell or to the job.
func (s Submission) script(a Array) string {
	var b strings.Builder
	b.WriteString("#!/bin/bash\ncase $SLURM_ARRAY_TASK_ID in\n")
	for index, runs := range a.Tasks {
		fmt.Fprintf(&b, "%d) set -- %s ;;\n", index, words(runs))
	}
	b.WriteString("esac\n")
	if s.Folder.logPattern(a) == "" {
		fmt.Fprintf(&b, "exec >>%s/%s 2>&1\n", word(string(s.Folder)), logName(a.Name, `"$SLURM_ARRAY_TASK_ID"`))
	}
	fmt.Fprintf(&b, "cd %s || exit\n", word(s.Worker.Dir))
	if command := s.Worker.Command; len(command) > 0 && filepath.IsAbs(command[0]) {
		fmt.Fprintf(&b, runCopy, word(command[0]), words(command[1:]))
	}
	fmt.Fprintf(&b, "exec %s \"$@\"\n", words(s.Worker.Command))
	return b.String()
}

// runCopy is for a program in a folder that is mounted noexec. It runs a copy from the first of the node's folders that
// allows it; the last is that of the script itself. The copy is removed once it is open, so that no kill can leave it.
const runCopy = `program=%s
[ -x "$program" ] || for dir in "${TMPDIR:-/tmp}" /tmp /dev/shm "${0%%/*}"; do
	copy=$(mktemp "$dir/gengap.XXXXXX" 2>/dev/null) || continue
	cp "$program" "$copy" && chmod 700 "$copy" && [ -x "$copy" ] && exec 9<"$copy" && rm "$copy" &&
		exec -a "$program" /proc/self/fd/9 %s "$@"
	rm -f "$copy"
done
`

func words(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = word(text)
	}
	return strings.Join(quoted, " ")
}

var plain = regexp.MustCompile(`^[\w./:=,%@+-]+$`)

// word quotes a text for bash, on one printable line: sbatch refuses a script with
// a carriage return, and reads directives from the starts of lines.
func word(text string) string {
	if plain.MatchString(text) {
		return text
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
