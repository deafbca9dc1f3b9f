package settings

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/settings/builtin"
)

// A setter reads a text into the place that it was made for.
type setter func(text string) error

// none turns off what a file, or another point of a grid, turns on.
const none = "none"

func orNone(set setter) setter {
	return func(text string) error {
		if text == none {
			return nil
		}
		return set(text)
	}
}

func verbatim(dst *string) setter {
	return func(text string) error {
		if *dst = text; text == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

func boolean(dst *bool) setter {
	return func(text string) (err error) {
		if *dst, err = strconv.ParseBool(text); err != nil {
			return errors.New("it must be true or false")
		}
		return nil
	}
}

// whole also reads 1e5 and 20.0.
func whole(dst *int, least int) setter {
	return func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || x != math.Trunc(x) || x < float64(least):
			return fmt.Errorf("it must be a whole number, %d or more", least)
		case x > math.MaxInt32:
			return fmt.Errorf("it must be at most %d", math.MaxInt32)
		}
		*dst = int(x)
		return nil
	}
}

// Count reads a whole number of 1 or more, for a flag that is not a run's setting.
func Count(dst *int, text string) error { return whole(dst, 1)(text) }

func seed(dst *uint64) setter {
	return func(text string) (err error) {
		if *dst, err = strconv.ParseUint(text, 10, 64); err != nil {
			return errors.New("it must be a whole number, 0 or more, below 2^64")
		}
		return nil
	}
}

// An interval is the finite numbers that a setting takes.
type interval struct {
	words    string
	contains func(x float64) bool
}

var (
	finite      = interval{"a finite number", func(float64) bool { return true }}
	notNegative = interval{"a number, 0 or more", func(x float64) bool { return x >= 0 }}
	positive    = interval{"a number above 0", func(x float64) bool { return x > 0 }}
	clipping    = interval{"a number above 0, or none", positive.contains}
	share       = interval{"a number from 0 to 1", func(x float64) bool { return x >= 0 && x <= 1 }}
	belowOne    = interval{"a number, at least 0 and below 1", func(x float64) bool { return x >= 0 && x < 1 }}
	inside01    = interval{"a number above 0 and below 1", func(x float64) bool { return x > 0 && x < 1 }}
	stableIndex = interval{"a number above 0 and at most 2", func(x float64) bool { return x > 0 && x <= 2 }}
)

var decimalComma = regexp.MustCompile(`^-?\d+,\d+$`)

func number(dst *float64, i interval) setter {
	return func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		switch {
		case decimalComma.MatchString(text):
			return errors.New("write it with a decimal point, and no comma")
		case err != nil || math.IsNaN(x) || math.IsInf(x, 0) || !i.contains(x):
			return fmt.Errorf("it must be %s", i.words)
		}
		*dst = x
		return nil
	}
}

var sizePattern = regexp.MustCompile(`^([\d.]+) ?([KMGT])(IB|B)?$`)

// size reads bytes: a GB is 10⁹ of them, and a GiB 2³⁰.
func size(dst *int64) setter {
	return func(text string) error {
		wrong := errors.New("it must be a size above 0 with its unit, such as 2GB or 500MB")
		parts := sizePattern.FindStringSubmatch(strings.ToUpper(text))
		if parts == nil {
			return wrong
		}
		base := 1000.0
		if parts[3] == "IB" {
			base = 1024
		}
		x, err := strconv.ParseFloat(parts[1], 64)
		x = math.Round(x * math.Pow(base, float64(1+strings.Index("KMGT", parts[2]))))
		if err != nil || x < 1 || x >= math.MaxInt64 {
			return wrong
		}
		*dst = int64(x)
		return nil
	}
}

var whenPattern = regexp.MustCompile(`^(\d*)(steps?|epochs?)?$`)

// schedule reads a WHEN.
func schedule(dst *hooks.Schedule) setter {
	return func(text string) error {
		if text == "end" {
			*dst = hooks.AtEnd()
			return nil
		}
		parts, every := whenPattern.FindStringSubmatch(text), 1
		if text == "" || parts == nil || (parts[1] != "" && whole(&every, 1)(parts[1]) != nil) {
			return fmt.Errorf("%q does not say when: write 50 for every 50 steps, epoch, 5epochs or end", text)
		}
		if *dst = hooks.EverySteps(every); strings.HasPrefix(parts[2], "epoch") {
			*dst = hooks.EveryEpochs(every)
		}
		return nil
	}
}

// A menu is a choice among named values.
type menu[T any] []struct {
	name  string
	value T
}

func menuOf[T any](list []builtin.Named[T]) menu[T] {
	m := make(menu[T], len(list))
	for i, item := range list {
		m[i].name, m[i].value = item.Name, item.Value
	}
	return m
}

func (m menu[T]) names() []string {
	names := make([]string, len(m))
	for i, item := range m {
		names[i] = item.name
	}
	return names
}

func (m menu[T]) find(name string) (value T, ok bool) {
	for _, item := range m {
		if item.name == name {
			return item.value, true
		}
	}
	return value, false
}

func (m menu[T]) into(dst *T) setter {
	return func(text string) error {
		value, ok := m.find(text)
		if !ok {
			return fmt.Errorf("it must be %s%s", either(m.names()), fault.Suggest(text, m.names()))
		}
		*dst = value
		return nil
	}
}

// Unknown returns the error for a word that is not among the known ones.
func Unknown(what, word string, known []string) error {
	if suggestion := fault.Suggest(word, known); suggestion != "" {
		return fault.Inputf("unknown %s %q%s", what, word, suggestion)
	}
	return fault.Inputf("unknown %s %q; choose %s", what, word, either(known))
}

// either lists words as "a, b or c".
func either(words []string) string { return listed(words, " or ") }

// listed puts commas between words, and a conjunction before the last.
func listed(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + conjunction + words[last]
	}
	return strings.Join(words, "")
}
