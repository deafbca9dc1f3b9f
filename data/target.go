package data

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
)

// fewClasses is the most distinct whole numbers that are guessed to be classes.
const fewClasses = 20

var (
	targetName = regexp.MustCompile(`(?i)^(label|target|class)$`)
	className  = regexp.MustCompile(`(?i)^(label|class)$`)
	pixelName  = regexp.MustCompile(`(?i)^pixel[_ ]?\d+$`)
)

// settleTarget guesses the target if none was named, and starts the corpus's notes.
func (t tabular) settleTarget(named *table.Column, task Task) (target *table.Column, err error) {
	note := "The target is %v."
	target = named
	if named == nil {
		if target, note, err = guessTarget(t.Table); err != nil {
			return nil, err
		}
	}
	switch target.Choice {
	case table.Dropped:
		return nil, fmt.Errorf("%v is the target, so --drop cannot leave it out", target)
	case table.Unchosen:
		err = t.settle([]*table.Column{target}, target, task)
	}
	t.notes = t.Notes
	t.notef(note, target)
	return target, err
}

func isNamedLike(pattern *regexp.Regexp) func(*table.Column) bool {
	return func(c *table.Column) bool { return pattern.MatchString(c.Name) }
}

func guessTarget(t *table.Table) (target *table.Column, note string, err error) {
	columns := table.Where(t.Columns, func(c *table.Column) bool { return c.Choice != table.Dropped })
	named := table.Where(columns, isNamedLike(targetName))
	first, last := columns[0], columns[len(columns)-1]
	switch {
	case len(named) > 1:
		return nil, "", fmt.Errorf("either %v or %v may be the target, so name one with --target", named[0], named[1])
	case len(named) == 1:
		return named[0], "No target was named, so %v is taken, for its name (--target).", nil
	case pixelName.MatchString(last.Name):
		return nil, "", fmt.Errorf("no column is named label, target or class, and the last, %v, is a pixel; give --target if the file has one, "+
			"or else give the file to 'gengap predict'", last)
	case !t.HasHeader && arePixels(columns):
		return nil, "", fmt.Errorf("the %d columns look like square images with no label; give its number with --target, if the file has one", len(columns))
	case !t.HasHeader && arePixels(columns[1:]) && first.Distinct(2) > 1:
		return nil, "", fmt.Errorf("the rows look like square images, whose label may be first or last; give --target %d or --target %d", first.Position, last.Position)
	}
	return last, "No target was named, so the last column is taken: %v (--target).", nil
}

// arePixels reports whether columns could be square grey images, 8×8 or larger.
func arePixels(columns []*table.Column) bool {
	side := squareSide(len(columns))
	return side >= 8 && side*side == len(columns) && areBytes(columns)
}

func areBytes(columns []*table.Column) bool {
	return !slices.ContainsFunc(columns, func(c *table.Column) bool { return c.Missing > 0 || !c.IsWhole() || !within(c, 0, 255) })
}

func squareSide(area int) int { return int(math.Sqrt(float64(area))) }

func (t tabular) fillTarget(target *table.Column, task Task, rows []int) error {
	if target.Distinct(2) < 2 || !t.version1 && isConstant(target) {
		return fmt.Errorf("the target, %v, has fewer than two values, so there is nothing to learn; name another with --target", target)
	}
	if task == "" {
		task = guessTask(t.corpus, target)
	}
	if task == Regress {
		return t.fillRegression(target, rows)
	}
	values := target.Distinct(int(limit.Classes.Most) + 1)
	if int64(values) > limit.Classes.Most {
		return limit.Classes.Passed(fmt.Sprintf("the target, %v,", target))
	}
	if mostlyDistinct(values, len(rows)) && !target.Categorical {
		return fmt.Errorf("the target, %v, has %d values in %d rows, too many to be classes; give another --target or --task, or if they are classes add --categories %d",
			target, values, len(rows), target.Position)
	}
	classes, classOf := categories(target)
	t.classes, t.labels = classes, make([]int, len(rows))
	for i, row := range rows {
		t.labels[i] = classOf(row)
	}
	t.notef("The %d classes are %s.", len(classes), table.Listed(classes))
	noteNearTwins(t.corpus, target, classes)
	noteLoneClasses(t.corpus)
	return nil
}

// noteLoneClasses warns of classes that may be slips of the pen.
func noteLoneClasses(c *corpus) {
	sizes := make([]int, len(c.classes))
	for _, label := range c.labels {
		sizes[label]++
	}
	lone := slices.DeleteFunc(count(len(sizes)), func(class int) bool { return sizes[class] != 1 })
	if len(lone) > 0 {
		c.notef("Classes with one row only: %s.", table.Listed(gather(c.classes, lone)))
	}
}

func (t tabular) fillRegression(target *table.Column, rows []int) error {
	if target.IsText() {
		code := max(0, slices.IndexFunc(target.Words, func(word string) bool { _, ok := numberIn(word); return !ok }))
		return fmt.Errorf("%s: regression needs a number as its target, not %q", t.Locate(target, target.FirstRow(code)), table.Shortened(target.Words[code]))
	}
	t.targets = t.schema.targets(target, rows)
	t.notef("The target runs from %g to %g.", target.Least, target.Most)
	return nil
}

func guessTask(c *corpus, target *table.Column) Task {
	const most = 1000 // that are worth counting
	values := target.Distinct(most + 1)
	amount := strconv.Itoa(values)
	if values > most {
		amount = fmt.Sprint("over ", most)
	}
	task, reason := Regress, amount+" different numbers"
	switch repeats := values == 2 || 2*values <= target.Present(); {
	case target.IsText():
		task, reason = Classify, "text"
	case target.IsWhole() && (className.MatchString(target.Name) || repeats && values <= fewClasses):
		task, reason = Classify, amount+" different whole numbers"
	}
	c.notef("No task was named. The target holds %s, so the task is to %s (--task).", reason, task)
	return task
}

// mostlyDistinct tells names and identifiers from categories.
func mostlyDistinct(values, cells int) bool { return values > 10 && 2*values > cells }

// categories returns the distinct values of a column in rising order, and a function that gives
// the place among them of a row's cell. Spellings of one number or truth value are one value.
func categories(column *table.Column) (names []string, placeOf func(row int) int) {
	if !column.IsText() {
		numbers := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(column.Values), math.IsNaN))))
		for _, x := range numbers {
			names = append(names, table.Numeral(x))
		}
		return names, func(row int) int {
			place, _ := slices.BinarySearch(numbers, column.Values[row])
			return place
		}
	}
	words := slices.Sorted(slices.Values(column.Words))
	if !slices.ContainsFunc(words, func(word string) bool { _, ok := numberIn(word); return !ok }) {
		slices.SortStableFunc(words, func(a, b string) int {
			x, _ := numberIn(a)
			y, _ := numberIn(b)
			return cmp.Compare(x, y)
		})
	}
	seen := map[string]bool{}
	for _, word := range words {
		if meaning := table.Meaning(word); !seen[meaning] {
			seen[meaning], names = true, append(names, strings.Clone(word)) // which frees the file's text
		}
	}
	places := field{Categories: names}.places(column)
	return names, func(row int) int { return places[column.Code(row)] }
}

// noteNearTwins warns of values that may be one value, typed in two ways.
func noteNearTwins(c *corpus, column *table.Column, names []string) {
	seen := map[string]string{}
	for _, name := range names {
		key := strings.ToLower(strings.TrimRight(strings.ReplaceAll(name, " ", ""), "."))
		if twin, ok := seen[key]; ok {
			c.notef("In %v, %q and %q may be one value typed in two ways, but are kept apart.", column, twin, name)
			return
		}
		seen[key] = name
	}
}
