package settings

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Scale is the numbers that tell the values of a setting apart.
type Scale struct {
	// Option names the number within the values, such as alpha in "stable:alpha=1.5". It is "width"
	// for a model's sizes, and empty where the values are plain numbers or the number has no name.
	Option  string
	Numbers []float64 // one for each value
}

// ScaleOf puts the distinct values of a setting on an axis of numbers, if they are numbers or differ
// only in one. Several numbers that keep their proportions count as one, which is the first: so
// "cnn:8,16" and "cnn:16,32" lie at 8 and 16.
func ScaleOf(setting string, values []string) (s Scale, ok bool) {
	if len(values) == 0 {
		return Scale{}, false
	}
	first, columns := splitNumbers(values[0]), [][]float64(nil)
	for _, value := range values {
		split := splitNumbers(value)
		if !slices.Equal(split.texts, first.texts) {
			return Scale{}, false
		}
		if columns == nil {
			columns = make([][]float64, len(split.numbers))
		}
		for j, x := range split.numbers {
			columns[j] = append(columns[j], x)
		}
	}
	for j, column := range columns {
		switch {
		case slices.Min(column) == slices.Max(column) && !first.isPlain():
		case !first.standsAlone(j), s.Numbers != nil && !proportional(s.Numbers, column):
			return Scale{}, false
		case s.Numbers == nil:
			s = Scale{first.optionAt(setting, j), column}
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(s.Numbers)))) < len(values) {
		return Scale{}, false
	}
	return s, true
}

// CompareValues orders two values of a setting as a reader would: plain numbers first, by their size, and
// then texts by the alphabet, but with the numbers inside them by their size.
func CompareValues(a, b string) int {
	x, y := splitNumbers(a), splitNumbers(b)
	switch {
	case x.isPlain() && !y.isPlain():
		return -1
	case y.isPlain() && !x.isPlain():
		return 1
	}
	for i := range min(len(x.texts), len(y.texts)) {
		c := strings.Compare(x.texts[i], y.texts[i])
		if i < min(len(x.numbers), len(y.numbers)) {
			c = cmp.Or(c, cmp.Compare(x.numbers[i], y.numbers[i]))
		}
		if c != 0 {
			return c
		}
	}
	return cmp.Or(len(x.texts)-len(y.texts), strings.Compare(a, b))
}

// A splitValue is texts[0], numbers[0], texts[1] and so on. It begins and ends with a text, which may be empty.
type splitValue struct {
	texts   []string
	numbers []float64
}

var numberInText = regexp.MustCompile(`(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

func splitNumbers(value string) (s splitValue) {
	from := 0
	for _, span := range numberInText.FindAllStringIndex(value, -1) {
		start, end := span[0], span[1]
		if before := value[:start]; before == "-" || before == "+" || strings.HasSuffix(before, "=-") {
			start-- // elsewhere a dash is a hyphen
		}
		if x, err := strconv.ParseFloat(value[start:end], 64); err == nil {
			s.texts = append(s.texts, value[from:start])
			s.numbers = append(s.numbers, x)
			from = end
		}
	}
	s.texts = append(s.texts, value[from:])
	return s
}

func (s splitValue) isPlain() bool { return len(s.numbers) == 1 && s.texts[0]+s.texts[1] == "" }

// standsAlone reports whether a number is a quantity, and not part of a name such as cifar10 or folds/2/train.csv.
func (s splitValue) standsAlone(j int) bool {
	before := strings.TrimSpace(s.texts[j])
	inOptions := strings.ContainsAny(strings.Join(s.texts[:j+1], ""), ":=")
	return s.isPlain() || inOptions && before != "" && strings.Contains(":=,/@", before[len(before)-1:])
}

var optionName = regexp.MustCompile(`([\w/-]+) *= *$`)

func (s splitValue) optionAt(setting string, j int) string {
	if name := optionName.FindStringSubmatch(s.texts[j]); name != nil {
		return name[1]
	}
	if setting == "model" && !s.isPlain() {
		return "width"
	}
	return ""
}

// proportional reports whether y is a positive multiple of x, but for rounding.
func proportional(x, y []float64) bool {
	ratio := y[0] / x[0]
	for i := range x {
		if !(ratio > 0 && math.Abs(y[i]-ratio*x[i]) <= 1e-9*math.Abs(y[i])) {
			return false
		}
	}
	return true
}
