package table

import (
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/parallel"
)

// addRows gives some columns their cells of some records. Columns share nothing, so they are filled side by side.
func (t *Table) addRows(columns []*Column, records []record) {
	threads := min(runtime.GOMAXPROCS(0), 8)
	parts := min(len(columns), 8*threads)
	_ = parallel.For(context.Background(), threads, parts, func(_, part int) { // only a cancelled context fails it
		from, to := parallel.Share(len(columns), 1, part, parts)
		for _, c := range columns[from:to] {
			c.add(records, t.gaps)
		}
	})
}

func (c *Column) add(records []record, g gaps) {
	for i := range records {
		var cell string
		if cells := records[i].cells; c.Position <= len(cells) {
			cell = cells[c.Position-1]
		}
		if c.IsText() {
			c.addWord(cell, g)
			continue
		}
		x, mark, ok := parseNumber(cell)
		if !ok || g.numbers != nil {
			x = c.oddNumber(tidy(cell), g)
		} else if mark != 0 {
			c.marks.add(mark, cell)
		}
		c.Values = append(c.Values, x)
	}
}

// oddNumber reads a cell that may be missing, or no number at all.
func (c *Column) oddNumber(cell string, g gaps) float64 {
	if g.has(cell) {
		c.Missing++
		c.noteGap(cell)
		return math.NaN()
	}
	x, mark, ok := parseNumber(cell)
	c.mixed = c.mixed || !ok
	if mark != 0 {
		c.marks.add(mark, cell)
	}
	return x
}

func (c *Column) noteGap(cell string) {
	if cell != "" && len(c.gapWords) < len(missingWords) && !slices.Contains(c.gapWords, cell) {
		c.gapWords = append(c.gapWords, cell)
	}
}

func (c *Column) startWords(rows int) {
	c.codes = make([]int32, 0, rows)
	c.places = map[string]int32{}
	c.Values = nil
	c.Missing = 0
	c.marks = marks{}
}

func (c *Column) addWord(cell string, g gaps) {
	code, known := c.places[cell]
	if !known {
		code = c.newSpelling(cell, g)
	}
	if code < 0 {
		c.Missing++
	}
	c.codes = append(c.codes, code)
}

const manyWords = 1 << 14

func (c *Column) newSpelling(cell string, g gaps) (code int32) {
	cell = strings.Clone(cell) // or else it would keep its whole line in memory
	word, known := tidy(cell), false
	if word != cell {
		code, known = c.places[word]
	}
	switch {
	case known:
	case g.has(word):
		code = -1
		c.noteGap(word)
	default:
		code = int32(len(c.Words))
		c.Words = append(c.Words, word)
		if _, mark, _ := parseNumber(word); mark != 0 {
			c.marks.add(mark, word)
		}
	}
	if len(c.Words) == manyWords && len(c.codes) == manyWords-1 { // all differ so far, and growing a map is slow
		roomy := make(map[string]int32, min(cap(c.codes), 1<<22))
		maps.Copy(roomy, c.places)
		c.places, c.Words = roomy, slices.Grow(c.Words, min(cap(c.codes), 1<<22))
	}
	c.places[word] = code
	if word != cell {
		c.places[cell] = code
	}
	return code
}

// finish sets the least and the most of columns that have all their rows, and whether they are whole.
func finish(columns []*Column) {
	for _, c := range columns {
		least, most, fractions := math.Inf(1), math.Inf(-1), false
		for _, x := range c.Values { // a NaN passes no comparison
			if x < least {
				least = x
			}
			if x > most {
				most = x
			}
			fractions = fractions || math.Floor(x) < x
		}
		c.Least = least
		c.Most = most
		c.fractions = fractions
		c.places = nil
	}
}

// missingWords are those of R, pandas, SQL, UCI's sets, and Excel in English and German.
var missingWords = []string{"NA", "N/A", "NaN", "null", "?", "#N/A", "#NV", "<NA>", "NaT"}

// gaps are what stands for a missing cell, beside an empty one.
type gaps struct {
	words   []string
	numbers []float64
}

func newGaps(list string) (g gaps) {
	switch list {
	case "":
		return gaps{words: missingWords}
	case "none":
		return g
	}
	for word := range strings.SplitSeq(list, ",") {
		if x, _, ok := parseNumber(tidy(word)); ok {
			g.numbers = append(g.numbers, x)
		} else {
			g.words = append(g.words, tidy(word))
		}
	}
	return g
}

// has reports whether a tidied cell is missing. It ignores case, except in NaT, since Nat is a name.
func (g gaps) has(cell string) bool {
	if cell == "" {
		return true
	}
	for _, word := range g.words {
		if cell == word || len(cell) == len(word) && word != "NaT" && strings.EqualFold(cell, word) {
			return true
		}
	}
	if g.numbers == nil {
		return false
	}
	x, _, ok := parseNumber(cell)
	return ok && slices.Contains(g.numbers, x)
}

var truths = map[string]string{"true": "true", "wahr": "true", "false": "false", "falsch": "false"}

// Meaning returns one spelling for all the ways in which programs write a number or a truth
// value, such as 1 and 1.0, or TRUE, True and WAHR. Any other word is its own.
func Meaning(word string) string {
	if x, _, ok := parseNumber(word); ok && math.Abs(x) < 1<<53 {
		return Numeral(x)
	}
	if truth, ok := truths[strings.ToLower(word)]; ok {
		return truth
	}
	return word
}
