package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// fewWords is the most distinct cells that a column mixing words with numbers
// can have and still be categories, such as 2, 3, 4 and "more".
const fewWords = 20

// Settle tells the columns of numbers from those of text, and refuses numbers with bad cells.
func (t *Table) Settle(columns []*Column) error {
	t.noteGaps(columns)
	t.Spell(Where(columns, func(c *Column) bool { return c.Categorical })...)
	return t.parse(Where(columns, func(c *Column) bool { return !c.Categorical }), (*Column).readsAsText)
}

// ParseNumbers is Settle for columns that must hold numbers, and others that are taken as text.
func (t *Table) ParseNumbers(numbers, text []*Column) error {
	t.noteGaps(slices.Concat(numbers, text))
	t.Spell(text...)
	return t.parse(numbers, func(*Column) bool { return false })
}

func (t *Table) noteGaps(columns []*Column) {
	var words []string
	for _, c := range columns {
		for _, word := range c.gapWords {
			word = strconv.Quote(word)
			if len(words) < len(missingWords) && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	if len(words) > 0 {
		t.notef("Taken for a missing cell: %s (--missing).", strings.Join(words, ", "))
	}
}

// parse gives their numbers to the columns that hold nothing else. Any other must be text.
func (t *Table) parse(columns []*Column, isText func(*Column) bool) error {
	n, err := t.notationOf(columns)
	if err != nil {
		return err
	}
	doubtful := Where(columns, func(c *Column) bool {
		return c.IsText() || c.mixed || c.marks.of(otherMark(n.mark)).cells > 0 || c.Present() > 0 && !(n.holds(c.Least) && n.holds(c.Most))
	})
	spelt := 0
	for i, c := range doubtful {
		// The first is spelt alone, which keeps a refusal quick where a whole row is bad.
		if !c.IsText() {
			spelt++
			if spelt == 1 {
				t.Spell(c)
			} else {
				t.Spell(doubtful[i:]...)
			}
		}
		if bad := c.parseWords(n); bad >= 0 && !isText(c) {
			return t.badCell(c, bad, n)
		}
	}
	return nil
}

// notationOf takes the comma for the decimal mark if more numbers have it than have a point,
// and in one at least it cannot separate thousands.
func (t *Table) notationOf(columns []*Column) (notation, error) {
	n := notation{mark: '.', groups: t.decimal != "", unbounded: t.known.Unbounded}
	var all marks
	for _, c := range columns {
		for i, count := range c.marks {
			all[i] = markCount{all[i].cells + count.cells, all[i].certain || count.certain}
		}
	}
	switch points, commas := all.of('.'), all.of(','); {
	case t.decimal == Comma:
		n.mark = ','
	case t.decimal == Point:
	case commas.certain && (commas.cells > points.cells || !points.certain):
		n.mark = ','
		t.notef("The comma is taken for the decimal mark (--decimal).")
	case t.body.separator == ';' && !points.certain: // semicolons come of settings in which a point groups thousands
		for _, c := range columns {
			if !c.IsText() && !c.mixed && c.marks.of('.').cells > 0 {
				t.Spell(c)
				return n, t.badCell(c, slices.IndexFunc(c.Words, func(word string) bool { return strings.Contains(word, ".") }), n)
			}
		}
	}
	return n, nil
}

// parseWords turns text into numbers, or else returns the code of its first word that is none.
func (c *Column) parseWords(n notation) (bad int) {
	var numbers []float64
	for code, word := range c.Words {
		x, ok := n.parse(word)
		if !ok {
			return code
		}
		numbers = append(numbers, x)
	}
	c.setNumbers(numbers)
	return -1
}

// setNumbers turns text into numbers, given one for each word.
func (c *Column) setNumbers(numbers []float64) {
	c.Values = make([]float64, len(c.codes))
	for row, code := range c.codes {
		c.Values[row] = math.NaN()
		if code >= 0 {
			c.Values[row] = numbers[code]
		}
	}
	c.Words = nil
	c.codes = nil
	c.mixed = false
	finish([]*Column{c})
}

// readsAsText tells text from numbers with bad cells.
func (c *Column) readsAsText() bool {
	many := len(c.Words) > fewWords
	isWord, words := make([]bool, len(c.Words)), 0
	for code, word := range c.Words {
		isWord[code] = !looksNumeric(word) && (!many || !quantity.MatchString(word))
		if isWord[code] {
			words++
			if words > fewWords { // codes, of which some may happen to have no letter
				return true
			}
		}
	}
	cells := 0
	for _, code := range c.codes {
		if code >= 0 && isWord[code] {
			cells++
		}
	}
	if 2*cells > c.Present() && len(c.Words)-words <= fewWords { // mostly words
		return true
	}
	if countOf(c.Words, hasDecimalMark) > 0 {
		return false
	}
	// Slips of the pen are rarer than one cell in ten, and words for a missing cell hold no digit.
	codes := countOf(c.Words, isCode)
	return codes >= 2 && 10*codes >= len(c.Words) || !many && cells >= 3 && 20*cells >= c.Present()
}

// isCode is true of the number of a ticket or a part that has letters too, such as "PC 17599" or "B7".
func isCode(word string) bool {
	return strings.ContainsAny(word, "0123456789") && unicode.IsLetter([]rune(word)[0]) && !quantity.MatchString(word)
}

func (t *Table) badCell(c *Column, code int, n notation) error {
	word, row := c.Words[code], c.FirstRow(code)
	x, mark, plain := parseNumber(word)
	advice := "write it with no unit or other sign, or name the column in --drop or --categories"
	switch {
	case plain && !n.holds(x):
		advice = "it is beyond 3.4e38, the most that a network can take, so scale the column or name it in --drop"
	case !plain && beyondRange.MatchString(word):
		advice = "it is not finite, so mend the cell, or name it in --missing"
	case !n.groups && plain && mayBeThousands(word):
		advice = fmt.Sprintf("its %s may mark decimals or thousands, so give the decimal mark with --decimal point or --decimal comma", markName(mark))
	case !n.groups && grouped['.'].MatchString(word):
		advice = "to read thousands separators, give the decimal mark with --decimal point or --decimal comma"
	case !n.groups && grouped[','].MatchString(word):
		advice = "to read thousands separators, give the decimal mark with --decimal comma"
	case plain:
		advice = fmt.Sprintf("the decimal mark is taken to be the %s (--decimal), and a table can have only one", markName(n.mark))
	case !looksNumeric(word) && !quantity.MatchString(word):
		advice = "its column holds numbers, so mend the cell or name it in --missing, or name the column in --drop or --categories"
		if row == 0 && t.HasHeader && t.Rows() > 1 {
			advice += fmt.Sprintf("; if the line is the header, add --lines %d-", t.Lines[0])
		}
	}
	return fmt.Errorf("%s: %q is not a plain number; %s", t.Locate(c, row), Shortened(word), advice)
}

func markName(mark byte) string {
	if mark == ',' {
		return Comma
	}
	return Point
}
