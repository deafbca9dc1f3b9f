package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// parseNumber reads a finite decimal number, and returns its decimal mark: '.', ',' or 0 for none.
func parseNumber(cell string) (x float64, mark byte, ok bool) {
	digitsOnly := true
	for i := range len(cell) {
		c := cell[i]
		if '0' <= c && c <= '9' {
			continue
		}
		digitsOnly = false
		switch c {
		case '-', '+', 'e', 'E':
		case '.', ',':
			mark = c
		default: // strconv would also take "inf", "0x10" and "1_000"
			return 0, 0, false
		}
	}
	if digitsOnly && 0 < len(cell) && len(cell) < 10 { // Atoi is several times as fast, which tables of pixels need
		n, _ := strconv.Atoi(cell)
		return float64(n), 0, true
	}
	if mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return 0, 0, false
	}
	return x, mark, true
}

func isNumber(cell string) bool {
	_, _, ok := parseNumber(cell)
	return ok
}

var (
	// dressedNumber matches numbers that need a guess or a unit to be read,
	// such as 1,234.5, $5, (3), 12% and inf.
	dressedNumber = regexp.MustCompile(`^[-+–('\p{Sc} ]*(?:[.,]?\d[\d.,'’_ ]*(?:[eE][-+]?\d+)?|(?i:inf|infinity))[-%)'\p{Sc} ]*$`)
	dottedDate    = regexp.MustCompile(`^\d\d?\.\d\d?\.(?:\d\d){1,2}$`)
	quantity      = regexp.MustCompile(`^(?:[A-Z]{3} [-+]?\d[\d.,]*|[-+]?\d[\d.,]* ?[\pL°/²³]+)$`)
	beyondRange   = regexp.MustCompile(`^[-+]?(?:(?i:inf|infinity)|(?:\d+[.,]?\d*|[.,]\d+)(?:[eE]\+?\d+)?)$`)

	// grouped matches numbers with thousands separators, by their decimal mark.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[,'’ ]\d{3})+(?:\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[.'’ ]\d{3})+(?:,\d*)?$`),
	}
)

// looksNumeric reports whether a person would take the cell for a number.
func looksNumeric(cell string) bool {
	return isNumber(cell) || dressedNumber.MatchString(cell) && !dottedDate.MatchString(cell)
}

// A notation is how a table writes its numbers.
type notation struct {
	mark      byte
	groups    bool // the mark was given, so thousands separators cannot be taken for it
	unbounded bool // they may be beyond float32, or infinite
}

func (n notation) parse(cell string) (float64, bool) {
	x, mark, ok := parseNumber(cell)
	switch {
	case ok && (mark == 0 || mark == n.mark):
	case n.groups && grouped[n.mark].MatchString(cell):
		x, _, ok = parseNumber(strings.Map(func(r rune) rune {
			if r != rune(n.mark) && strings.ContainsRune(".,'’ ", r) {
				return -1
			}
			return r
		}, cell))
	case !ok && n.unbounded && beyondRange.MatchString(cell):
		if cell[0] == '-' {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	default:
		return 0, false
	}
	return x, ok && n.holds(x)
}

func (n notation) holds(x float64) bool { return n.unbounded || math.Abs(x) <= math.MaxFloat32 }

// marks count the numbers that have a point, and those that have a comma.
type marks [2]markCount

type markCount struct {
	cells   int
	certain bool // in one of them it cannot separate thousands
}

func (m *marks) of(mark byte) *markCount {
	if mark == ',' {
		return &m[1]
	}
	return &m[0]
}

func (m *marks) add(mark byte, number string) {
	count := m.of(mark)
	count.cells++
	if !count.certain {
		count.certain = !mayBeThousands(number)
	}
}

// mayBeThousands is true of a number such as 1,234 or 12.345.
func mayBeThousands(number string) bool {
	number = strings.TrimLeft(number, "+-")
	n := len(number)
	return 5 <= n && n <= 7 && number[0] != '0' && (number[n-4] == '.' || number[n-4] == ',') && !strings.ContainsAny(number, "eE")
}

func otherMark(mark byte) byte { return '.' + ',' - mark }
