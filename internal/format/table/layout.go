package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The layout is guessed from so many records, or from fewer wide ones.
const (
	sampleRecords = 1000
	sampleCells   = 50_000
	leastRecords  = 5
)

// A layout is how the start of a text falls into cells under one separator.
type layout struct {
	separator byte
	sample    []record
	width     int   // the commonest number of cells
	agreeing  int   // how many records have that many
	quotes    int   // that are left within cells
	err       error // what cut the sample short
}

// measure samples the records that follow a cursor, under a separator.
func measure(from cursor, separator byte) layout {
	l, widths, cells := layout{separator: separator}, map[int]int{}, 0
	tally := func(n int) {
		widths[n]++
		if widths[n] > l.agreeing || widths[n] == l.agreeing && l.width == 1 {
			l.width, l.agreeing = n, widths[n]
		}
	}
	from.separator = separator
	s := from.scan()
	size := len(s.rest)
	for len(l.sample) < leastRecords || len(l.sample) < sampleRecords && cells < sampleCells && size-len(s.rest) < 20*sampleCells {
		r, ok := s.read()
		if !ok {
			break
		}
		l.sample = append(l.sample, r)
		cells += len(r.cells)
		if !isComment(r, separator) {
			tally(len(r.cells))
		}
		for _, cell := range r.cells {
			l.quotes += strings.Count(cell, `"`)
		}
	}
	if l.err = s.err; l.err != nil {
		tally(len(s.cells))
	}
	return l
}

func isComment(r record, separator byte) bool {
	return strings.HasPrefix(r.cells[0], "# ") || r.cells[0] == "#" && separator == ' '
}

// guessLayout takes the separator that gives most records one width. Spaces are
// the last resort before a lone column.
func guessLayout(s cursor, o Options, k Known) (layout, error) {
	lone := measure(s, '\t')
	best := lone
	for _, separator := range separators[1:] {
		if separator.mark == ' ' && best.width > 1 && 2*best.agreeing > len(best.sample) {
			break
		}
		l := measure(s, separator.mark)
		if l.width > 1 && (best.width <= 1 || l.agreeing > best.agreeing || l.agreeing == best.agreeing && l.quotes < best.quotes) {
			best = l
		}
	}
	if lone.width != 1 || lone.err != nil {
		return best, best.err
	}
	switch decimals := best.separator == ',' && lone.holdsNumbers(); {
	case k.Lone && k.names(lone.sample[0].cells[0]), decimals && o.Decimal == Comma:
		return lone, nil
	case decimals && o.Decimal == "" && best.err == nil && len(best.sample[0].cells) == 1 && !isComment(best.sample[0], ','):
		return best, errors.New("the lines may hold one number with a decimal comma, or two whole numbers; say which with --decimal comma or --separator comma")
	}
	return best, best.err
}

// holdsNumbers reports whether all records but the first start with a number.
func (l layout) holdsNumbers() bool {
	return !slices.ContainsFunc(l.sample[1:], func(r record) bool { return !isNumber(r.cells[0]) })
}

// excelsHint is a first line by which Excel is told the separator.
var excelsHint = regexp.MustCompile(`^"?(?i:sep)=(.)"?[,;\t]*\n`)

// findLayout returns the layout of the lines that hold the table. Its sample starts at the table's first line.
func (t *Table) findLayout(text string, o Options) (l layout, err error) {
	first, last, _ := lineRange(o.Lines)
	separator := separatorOf(o.Separator)
	s := cursor{lines: max(first-1, 0)}
	if hint := excelsHint.FindStringSubmatch(text); hint != nil && separatorOf(hint[1]) != 0 {
		s.lines = max(s.lines, 1)
		if separator == 0 {
			separator = separatorOf(hint[1])
		}
	}
	if last > 0 {
		text = text[:afterLines(text, last)]
	}
	s.rest, separator = t.standardDialect(text[afterLines(text, s.lines):], separator, o)
	if separator == 0 {
		l, err = guessLayout(s, o, t.known)
	} else {
		l = measure(s, separator)
		err = l.err
	}
	switch {
	case err != nil:
		return l, err
	case strings.TrimSpace(text) == "":
		return l, errors.New("the file is empty")
	case t.workbook:
	case l.width == 1:
		t.notef("There is one column (--separator).")
	default:
		t.notef("Cells are separated by %s (--separator).", plural(l.separator))
	}
	if first == 0 {
		t.skipTitles(&l)
	}
	if len(l.sample) == 0 || l.width == 0 {
		return l, errNoRows
	}
	return l, nil
}

// afterLines returns the place after so many lines of a text, or its end.
func afterLines(text string, lines int) (at int) {
	for ; lines > 0; lines-- {
		end := strings.IndexByte(text[at:], '\n')
		if end < 0 {
			return len(text)
		}
		at += end + 1
	}
	return at
}

func (t *Table) skipTitles(l *layout) {
	all := l.sample
	for len(l.sample) > 0 && l.startsWithTitle() {
		l.sample = l.sample[1:]
	}
	if titles := all[:len(all)-len(l.sample)]; len(titles) == 1 {
		t.notef("Line %d is taken for a title and skipped (--lines).", titles[0].line)
	} else if len(titles) > 1 {
		t.notef("Lines %d to %d are taken for titles and skipped (--lines).", titles[0].line, titles[len(titles)-1].line)
	}
}

// startsWithTitle reports whether the first record is a title or a comment above the table.
func (l *layout) startsWithTitle() bool {
	r := l.sample[0]
	lone := r.filled() == 1 && !r.hasNumbers()
	// Words above numbers, in the next two records, are the real header.
	headerFollows := len(l.sample) > 2 && !l.sample[1].hasNumbers() && l.sample[2].hasNumbers()
	switch {
	case l.lacksCorner():
		return false
	case len(r.cells) != l.width:
		return lone || strings.HasPrefix(r.cells[0], "#")
	case isComment(r, l.separator):
		return headerFollows || l.separator == ' ' || l.width == 1
	}
	return lone && (l.width > 2 || headerFollows)
}

// lacksCorner reports whether the first record names all columns but a first that names
// the rows, as R's write.table has it.
func (l *layout) lacksCorner() bool {
	top, rows := l.sample[0], l.sample[1:]
	if len(top.cells) != l.width-1 || top.filled() < len(top.cells) || len(rows) == 0 || isComment(top, l.separator) {
		return false
	}
	names, quoted, counting, words, lastFilled := map[string]bool{}, true, true, true, false
	for i, r := range rows {
		if len(r.cells) != l.width {
			continue // it will be refused
		}
		if names[r.cells[0]] {
			return false
		}
		names[r.cells[0]], lastFilled = true, lastFilled || r.reach() == l.width
		quoted = quoted && strings.HasPrefix(strings.TrimLeft(r.from.rest, "\n"), `"`)
		counting, words = counting && r.cells[0] == fmt.Sprint(i+1), words && !looksNumeric(r.cells[0])
	}
	if l.width == 2 { // a title would look the same
		return lastFilled && quoted && counting
	}
	return lastFilled && (quoted || (counting || words) && !top.hasNumbers())
}

// settleWidth fits the first record to the others, and returns the fewest cells that a
// record may have: separators at the end of a line may be left out if no cell follows them.
func (t *Table) settleWidth(l *layout) (least int) {
	top := &l.sample[0]
	if l.lacksCorner() {
		top.cells = slices.Insert(top.cells, 0, "")
		t.notef("Line %d is one cell short, so the first column is taken for the names of rows, as R writes them.", top.line)
	}
	for _, r := range l.sample {
		if len(r.cells) == l.width {
			least = max(least, r.reach())
		}
	}
	if len(top.cells) >= least && top.reach() <= l.width {
		least = max(least, top.reach())
		top.cells = append(top.cells, make([]string, max(l.width-len(top.cells), 0))...)[:l.width]
	}
	return least
}

func (l *layout) wrongWidth(line, cells int, advice string) error {
	return fmt.Errorf("line %d has another number of cells than most lines: %d, not %d, separated by %s; %s",
		line, cells, l.width, plural(l.separator), advice)
}
