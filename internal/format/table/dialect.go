package table

import (
	"slices"
	"strings"
)

// dialectSample is how many bytes from a text's start decide its dialect.
const dialectSample = 1 << 18

// standardDialect rewrites two dialects as the text that a scanner reads: cells in single
// quotes, and columns that are aligned by spaces and tabs together. Every line keeps its
// number. It takes the separator that was given, or 0, and returns the one to use, or 0 if
// that is still to be guessed.
func (t *Table) standardDialect(text string, given byte, o Options) (string, byte) {
	head := text
	if len(head) > dialectSample {
		head = head[:dialectSample+afterLines(head[dialectSample:], 1)]
	}
	if t.known.Version1 || t.workbook || !strings.ContainsAny(head, "'\t") {
		return text, given
	}
	best := measure(cursor{rest: head}, given)
	if given == 0 {
		best, _ = guessLayout(cursor{rest: head}, o, t.known) // an error comes again when the whole text is measured
	}
	separator := given
	if (given == 0 || given == ' ') && strings.Contains(head, "\t") {
		spaced := strings.ReplaceAll(head, "\t", " ")
		if l := measure(cursor{rest: doubleQuoted(spaced, ' ')}, ' '); given == ' ' || l.alignsBetterThan(best) {
			text = strings.ReplaceAll(text, "\t", " ")
			head = spaced
			separator = ' '
			best = measure(cursor{rest: head}, ' ')
		}
	}
	// The best separator so far is tried first. Another must make more rows agree.
	candidates := []byte{best.separator}
	if separator == 0 {
		for _, s := range separators {
			candidates = append(candidates, s.mark)
		}
	}
	quoted := false
	for i, mark := range candidates {
		rewritten := doubleQuoted(head, mark)
		if rewritten == head {
			continue
		}
		l := measure(cursor{rest: rewritten}, mark)
		if l.err == nil && (i == 0 && l.agreeing >= best.agreeing || l.width > 1 && l.agreeing > best.agreeing) {
			best, quoted = l, true
		}
	}
	if !quoted {
		return text, separator
	}
	t.notef("Single quotes around a cell are taken off.")
	return doubleQuoted(text, best.separator), best.separator
}

// alignsBetterThan reports whether cells that are separated by any white space, as in l, explain
// a text better than the layout that was guessed for it. They do if they give more rows one width,
// or as many while the guess leaves several numbers in one cell.
func (l layout) alignsBetterThan(guessed layout) bool {
	if l.err != nil || l.width < 2 || guessed.separator != '\t' && guessed.separator != ' ' {
		return false
	}
	if l.agreeing != guessed.agreeing {
		return l.agreeing > guessed.agreeing
	}
	lumped := 0
	for _, r := range guessed.sample {
		if slices.ContainsFunc(r.cells, holdsSeveralNumbers) {
			lumped++
		}
	}
	return 2*lumped >= guessed.agreeing && lumped > 0
}

// holdsSeveralNumbers is true of "18.0 8 307.0", and not of "1 234 567", whose spaces may group thousands.
func holdsSeveralNumbers(cell string) bool {
	words := strings.Fields(cell)
	numbers := countOf(words, isNumber)
	return numbers > 1 && 2*numbers > len(words) && !grouped['.'].MatchString(cell) && !grouped[','].MatchString(cell)
}

var requote = strings.NewReplacer(`''`, `'`, `\'`, `'`, `"`, `""`)

// doubleQuoted puts each cell that stands in single quotes in double ones instead.
// An apostrophe within a cell, or one that is not closed on its line, is left alone.
func doubleQuoted(text string, separator byte) string {
	var rewritten strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		for at < len(text)-1 && text[at] == ' ' {
			at++
		}
		switch end := closingQuote(text, at, separator); {
		case end > 0 && text[at] == '\'':
			rewritten.WriteString(text[copied:at])
			rewritten.WriteString(`"` + requote.Replace(text[at+1:end]) + `"`)
			at, copied = end, end+1
		case end > 0:
			at = end
		}
		for at < len(text) && text[at] != separator && text[at] != '\n' {
			at++
		}
	}
	if copied == 0 {
		return text
	}
	rewritten.WriteString(text[copied:])
	return rewritten.String()
}

// closingQuote returns the place of the quote that ends the cell which opens at a place, or 0 if there is none.
// The search stops where another cell opens a quote, which keeps the time linear in the text's length.
func closingQuote(text string, open int, separator byte) int {
	quote := text[open]
	if quote != '\'' && quote != '"' {
		return 0
	}
	for at := open + 1; at < len(text) && (text[at] != '\n' || quote == '"'); at++ {
		if text[at] != quote {
			continue
		}
		next := at + 1
		for next < len(text) && text[next] != separator && text[next] == ' ' {
			next++
		}
		switch {
		case at+1 < len(text) && text[at+1] == quote: // written twice, it stands for itself
			at++
		case next == len(text) || text[next] == separator || text[next] == '\n':
			return at
		case text[at-1] == separator || text[at-1] == ' ':
			return 0
		}
	}
	return 0
}
