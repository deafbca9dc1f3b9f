package settings

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/settings/builtin"
)

// A binding ties the text of a setting to the part of a Run that holds its value, in both directions.
type binding struct {
	// set checks a text and stores its value.
	set func(text string) error
	// take undoes set: it clears the value and returns its text. It returns "" and changes nothing if the
	// value is zero, or if no text gives it. It never writes to a slice, map or pointer that the Run shares.
	take func() string
}

// scalar binds a field that one text fills.
func scalar[T comparable](field *T, parse func(text string) (T, error)) binding {
	return binding{
		set: func(text string) (err error) {
			*field, err = parse(text)
			return err
		},
		take: func() string {
			var zero T
			text := textOf(*field)
			if accepted, err := parse(text); *field == zero || err != nil || accepted != *field {
				return ""
			}
			*field = zero
			return text
		},
	}
}

// through binds a value that has no address, such as a field of a struct that an interface holds.
func through[T any](get func() T, put func(T), bind func(*T) binding) binding {
	return binding{
		set: func(text string) error {
			value := get()
			err := bind(&value).set(text)
			put(value)
			return err
		},
		take: func() string {
			value := get()
			text := bind(&value).take()
			put(value)
			return text
		},
	}
}

// except returns a binding that does not take a value whose text would be misread.
func (b binding) except(misread func(text string) bool) binding {
	return binding{b.set, func() string {
		text := b.take()
		if text != "" && misread(text) {
			_ = b.set(text) // it puts back what was just taken, so it cannot fail
			return ""
		}
		return text
	}}
}

// textOf writes a value as its flag takes it.
func textOf(value any) string {
	switch value := value.(type) {
	case encoding.TextMarshaler:
		if text, err := value.MarshalText(); err == nil {
			return string(text)
		}
	case float64:
		return strings.Replace(strconv.FormatFloat(value, 'g', -1, 64), "e-0", "e-", 1)
	case hooks.Schedule:
		return whenText(value)
	case hooks.Until:
		return levelText(value)
	}
	return fmt.Sprint(value)
}

// none turns off what a file, or another point of a grid, turns on.
const none = "none"

func orNone(b binding) binding {
	set := func(text string) error {
		if text == none {
			return nil
		}
		return b.set(text)
	}
	return binding{set, b.except(func(text string) bool { return text == none }).take}
}

func verbatim(field *string) binding { return scalar(field, parseText) }

func parseText(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

var namePattern = regexp.MustCompile(`^\pL[\pL\pN_.-]*$`)

// parseName accepts what can stand in a phrase, a condition and a key.
func parseName(text string) (string, error) {
	if !namePattern.MatchString(text) {
		return "", fmt.Errorf("%q is not a name: a letter, and then letters, digits, _, . or -", text)
	}
	return text, nil
}

func boolean(field *bool) binding { return scalar(field, parseBool) }

func parseBool(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("it must be true or false")
	}
	return on, nil
}

// whole binds a whole number with a lower limit. It also reads 1e5 and 20.0.
func whole(field *int, least int) binding {
	return scalar(field, func(text string) (int, error) {
		x, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || x != math.Trunc(x) || x < float64(least):
			return 0, fmt.Errorf("it must be a whole number, %d or more", least)
		case x > math.MaxInt32:
			return 0, fmt.Errorf("it must be at most %d", math.MaxInt32)
		}
		return int(x), nil
	})
}

// Count reads a whole number of 1 or more, for a flag that is not a run's setting.
func Count(dst *int, text string) error { return whole(dst, 1).set(text) }

func seed(field *uint64) binding { return scalar(field, parseSeed) }

func parseSeed(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("it must be a whole number, 0 or more, below 2^64")
	}
	return n, nil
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
	fraction    = interval{"a number from 0 to 1", func(x float64) bool { return x >= 0 && x <= 1 }}
	belowOne    = interval{"a number, at least 0 and below 1", func(x float64) bool { return x >= 0 && x < 1 }}
	inside01    = interval{"a number above 0 and below 1", func(x float64) bool { return x > 0 && x < 1 }}
	stableIndex = interval{"a number above 0 and at most 2", func(x float64) bool { return x > 0 && x <= 2 }}
)

func number(field *float64, i interval) binding { return i.bind(field) }

func (i interval) bind(field *float64) binding { return scalar(field, i.parse) }

var decimalComma = regexp.MustCompile(`^-?\d+,\d+$`)

func (i interval) parse(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case decimalComma.MatchString(text):
		return 0, errors.New("write it with a decimal point, and no comma")
	case err != nil || !kernel.Finite(x) || !i.contains(x):
		return 0, fmt.Errorf("it must be %s", i.words)
	}
	return x, nil
}

var sizePattern = regexp.MustCompile(`^([\d.]+) ?([KMGT])(IB|B)?$`)

// parseSize reads a number of bytes. A GB is 10⁹ of them, and a GiB 2³⁰.
func parseSize(text string) (int64, error) {
	wrong := errors.New("it must be a size above 0 with its unit, such as 2GB or 500MB")
	parts := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return 0, wrong
	}
	base := 1000.0
	if parts[3] == "IB" {
		base = 1024
	}
	x, err := strconv.ParseFloat(parts[1], 64)
	x = math.Round(x * math.Pow(base, float64(1+strings.Index("KMGT", parts[2]))))
	if err != nil || x < 1 || x >= math.MaxInt64 {
		return 0, wrong
	}
	return int64(x), nil
}

var whenPattern = regexp.MustCompile(`^(\d*)(steps?|epochs?)?$`)

// parseWhen reads a WHEN: 50, epoch, 5epochs or end.
func parseWhen(text string) (hooks.Schedule, error) {
	parts, every := whenPattern.FindStringSubmatch(text), 1
	switch {
	case text == "end":
		return hooks.AtEnd(), nil
	case text == "" || parts == nil || (parts[1] != "" && Count(&every, parts[1]) != nil):
		return hooks.Schedule{}, fmt.Errorf("%q does not say when: write 50 for every 50 steps, epoch, 5epochs or end", text)
	case strings.HasPrefix(parts[2], "epoch"):
		return hooks.EveryEpochs(every), nil
	}
	return hooks.EverySteps(every), nil
}

func whenText(s hooks.Schedule) string {
	switch {
	case s.Steps > 0:
		return fmt.Sprint(s.Steps)
	case s.Epochs == 1:
		return "epoch"
	case s.Epochs > 1:
		return fmt.Sprint(s.Epochs, "epochs")
	}
	return "end"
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

func (m menu[T]) parse(text string) (T, error) {
	value, ok := m.find(text)
	if !ok {
		return value, fmt.Errorf("it must be %s%s", either(m.names()), fault.Suggest(text, m.names()))
	}
	return value, nil
}

func (m menu[T]) bind(field *T) binding {
	return binding{
		set: func(text string) (err error) {
			*field, err = m.parse(text)
			return err
		},
		take: func() string {
			for _, item := range m {
				if !isZero(*field) && reflect.DeepEqual(item.value, *field) {
					*field = *new(T)
					return item.name
				}
			}
			return ""
		},
	}
}

// isZero reports whether x is the zero of T. An interface that holds a zero value is not.
func isZero[T any](x T) bool { return reflect.ValueOf(&x).Elem().IsZero() }

func sameType(a, b any) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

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
