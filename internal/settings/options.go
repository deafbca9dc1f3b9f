package settings

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/spec"
)

// A phrase is a text of the form NAME[:key=value,…].
type phrase struct {
	name    string
	options string
}

func phraseOf(text string) phrase {
	name, options, _ := strings.Cut(text, ":")
	return phrase{strings.TrimSpace(name), strings.TrimSpace(options)}
}

// cutWhen cuts a last @WHEN off a text, and stores it. Without one, when stays as it is.
func cutWhen(text string, when *hooks.Schedule) (string, error) {
	at := strings.LastIndex(text, "@")
	if at < 0 {
		return text, nil
	}
	return text[:at], scalar(when, parseWhen).set(strings.TrimSpace(text[at+1:]))
}

// takeWhen undoes cutWhen. It returns the @WHEN, or "".
func takeWhen(when *hooks.Schedule) string {
	return strings.TrimSuffix("@"+scalar(when, parseWhen).take(), "@")
}

// options bind the keys of a phrase, in the order in which they are written.
type options = menu[binding]

// pairs returns the keys and values. A key on its own has an empty value.
func (p phrase) pairs() (pairs [][2]string) {
	if p.options == "" {
		return nil
	}
	for pair := range strings.SplitSeq(p.options, ",") {
		key, value, _ := strings.Cut(pair, "=")
		pairs = append(pairs, [2]string{strings.TrimSpace(key), strings.TrimSpace(value)})
	}
	return pairs
}

// read sets the option of each key, and makes sure that the required keys are there.
func (p phrase) read(known options, required ...string) error {
	seen := map[string]bool{}
	for _, pair := range p.pairs() {
		key := pair[0]
		option, ok := known.find(key)
		switch {
		case len(known) == 0:
			return fmt.Errorf("%s takes no options", p.name)
		case !ok:
			return Unknown("option", key, slices.Compact(slices.Sorted(slices.Values(known.names()))))
		case seen[key]:
			return fmt.Errorf("%s is given twice", key)
		}
		seen[key] = true
		if err := option.set(pair[1]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	for _, key := range required {
		if !seen[key] {
			return fmt.Errorf("%s needs %s=…", p.name, key)
		}
	}
	return nil
}

// takePhrase undoes read: it takes each option, and returns the phrase that sets them.
func takePhrase(name string, known options) string {
	breaksPhrase := func(text string) bool { return strings.ContainsAny(text, ",@") || text != strings.TrimSpace(text) }
	var pairs []string
	for _, option := range known {
		if text := option.value.except(breaksPhrase).take(); text != "" {
			pairs = append(pairs, option.name+"="+text)
		}
	}
	return strings.TrimSuffix(name+":"+strings.Join(pairs, ","), ":")
}

// phraseFor returns the phrase that gives x, or "" if x holds more than its options can say.
func phraseFor[T any](name string, x T, optionsOf func(*T) options) string {
	text := takePhrase(name, optionsOf(&x))
	if !isZero(x) {
		return ""
	}
	return text
}

// toggle binds a switch in a phrase, where its key alone turns it on.
func toggle(field *bool) binding { return scalar(field, parseToggle) }

func parseToggle(text string) (bool, error) { return parseBool(cmp.Or(text, "true")) }

// An Option is a field of a measure or layer that a user can set.
type Option struct {
	Name, Help string
	index      []int
}

// Options returns those of a measure or layer: its exported fields of a type that
// can be written as text, with their help tags.
func Options(of any) []Option {
	value := reflect.Indirect(reflect.ValueOf(of))
	if value.Kind() != reflect.Struct {
		return nil
	}
	var list []Option
	for _, field := range spec.Fields(value.Type()) {
		if parserOf(field.Type) != nil {
			list = append(list, Option{spec.Name(field), field.Tag.Get("help"), field.Index})
		}
	}
	return list
}

// variation copies a measure or layer, and binds the Options of the copy, which result returns. The fields
// of base, which has the same type, are the defaults: an option is taken by going back to its default.
func variation[T any](of, base T) (known options, result func() T) {
	value := reflect.ValueOf(of)
	duplicate := reflect.New(reflect.Indirect(value).Type())
	duplicate.Elem().Set(reflect.Indirect(value))
	for _, o := range Options(of) {
		initial := reflect.Indirect(reflect.ValueOf(base)).FieldByIndex(o.index)
		known = append(known, options{{o.Name, o.bind(duplicate.Elem().FieldByIndex(o.index), initial)}}...)
	}
	if value.Kind() != reflect.Pointer {
		duplicate = duplicate.Elem()
	}
	return known, func() T { return duplicate.Interface().(T) }
}

// varied returns a copy of a measure or layer with a phrase's options, which may also be those in more.
func varied[T any](base T, p phrase, more options) (T, error) {
	known, result := variation(base, base)
	err := p.read(slices.Concat(more, known))
	return result(), err
}

// variedPhrase undoes varied. It returns the phrase that makes x of base, or "" if none does.
func variedPhrase[T any](name string, x, base T, more options) string {
	if !sameType(x, base) {
		return ""
	}
	known, result := variation(x, base)
	text := takePhrase(name, slices.Concat(known, more))
	if !reflect.DeepEqual(result(), base) {
		return ""
	}
	return text
}

var defaultIsZero = regexp.MustCompile(`default:? 0($|[^.\d])`)

// bind refuses a zero where that would stand for the default, which is in a field that is
// initially zero, unless its help says "default 0".
func (o Option) bind(field, initial reflect.Value) binding {
	parse := parserOf(field.Type())
	zeroMeansDefault := initial.IsZero() && field.Kind() != reflect.Bool && !defaultIsZero.MatchString(o.Help)
	return binding{
		set: func(text string) error {
			value, err := parse(text)
			if err != nil {
				return err
			}
			if zeroMeansDefault && value.IsZero() {
				return fmt.Errorf("it cannot be %s; leave it out for the default", text)
			}
			field.Set(value)
			return nil
		},
		take: func() string {
			is := func(v reflect.Value) bool { return reflect.DeepEqual(v.Interface(), field.Interface()) }
			text := textOf(field.Interface())
			if accepted, err := parse(text); is(initial) || text == "" || err != nil || !is(accepted) {
				return ""
			}
			field.Set(initial)
			return text
		},
	}
}

// parserOf returns the function that reads a value of a type, or nil if the type has no text.
func parserOf(t reflect.Type) func(text string) (reflect.Value, error) {
	switch zero := reflect.Zero(t); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return func(text string) (reflect.Value, error) {
			value := reflect.New(t)
			return value.Elem(), value.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
		}
	case t.Kind() == reflect.String:
		return converted(t, parseText)
	case t.Kind() == reflect.Bool:
		return converted(t, parseToggle)
	case zero.CanFloat():
		return converted(t, finite.parse)
	case zero.CanUint():
		return converted(t, parseSeed)
	case zero.CanInt():
		return converted(t, parseInteger)
	}
	return nil
}

// converted reads a T, and converts it to a type that may be narrower.
func converted[T any](t reflect.Type, parse func(string) (T, error)) func(string) (reflect.Value, error) {
	return func(text string) (reflect.Value, error) {
		x, err := parse(text)
		v := reflect.ValueOf(x)
		if err == nil && (v.CanInt() && t.OverflowInt(v.Int()) || v.CanUint() && t.OverflowUint(v.Uint()) || v.CanFloat() && t.OverflowFloat(v.Float())) {
			err = errors.New("it is too large")
		}
		return v.Convert(t), err
	}
}

func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("it must be a whole number")
	}
	return n, nil
}
