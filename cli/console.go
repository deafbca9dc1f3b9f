package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/gengap/gengap/internal/report/wording"
)

// A console writes wrapped text to a stream. It escapes control characters, so that text from a user's file cannot
// send commands to the terminal.
type console struct {
	w        io.Writer
	terminal bool
	styled   bool
	width    int
	err      error // the first error in writing
}

const (
	narrowest = 50
	widest    = 100
)

func newConsole(w io.Writer) *console {
	c := &console{w: w, width: widest}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.terminal = true
		c.styled = os.Getenv("NO_COLOR") == "" && obeysEscapes(file)
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			c.width = min(max(width-1, narrowest), widest)
		}
	}
	return c
}

// printable writes control characters as JSON does, \u001b, and so keeps JSON valid.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (c *console) raw(text string) {
	if c.err == nil {
		_, c.err = io.WriteString(c.w, text)
	}
}

// isBrokenPipe reports whether a write failed because the reader has closed the pipe, as 'head' does.
func isBrokenPipe(err error) bool {
	const brokenPipe, pipeClosing = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, pipeClosing))
}

func (c *console) line(text string) { c.raw(printable(strings.TrimRight(text, " ")) + "\n") }

// lines writes the program's own text of several lines.
func (c *console) lines(indent, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		c.line(indent + strings.ReplaceAll(line, "\t", "    "))
	}
}

// heading writes a blank line and a bold one.
func (c *console) heading(text string) {
	text = printable(text)
	if c.styled {
		text = "\x1b[1m" + text + "\x1b[0m"
	}
	c.raw("\n" + text + "\n")
}

// paragraph writes lead and then text, wrapped with a hanging indent as wide as lead.
func (c *console) paragraph(lead, text string) { c.wrap(lead, text, c.width) }

// wrap is paragraph for a given width.
func (c *console) wrap(lead, text string, width int) {
	line, empty := lead, true
	for word := range strings.SplitSeq(printable(text), " ") {
		if !empty && length(line)+1+length(word) > width {
			c.line(line)
			line, empty = pad("", length(lead)), true
		}
		if !empty {
			line += " "
		}
		line = line + strings.ReplaceAll(word, wording.NoBreak, " ")
		empty = false
	}
	c.line(line)
}

type definition struct{ term, text string }

// definitions writes terms with their texts beside them.
func (c *console) definitions(list []definition) {
	longest := 0
	for _, d := range list {
		longest = max(longest, length(printable(d.term)))
	}
	for _, d := range list {
		c.paragraph("  "+pad(printable(d.term), longest+2), d.text)
	}
}

func length(text string) int { return utf8.RuneCountInString(text) }

func pad(text string, width int) string { return fmt.Sprintf("%-*s", width, text) }
