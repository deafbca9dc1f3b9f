package settings

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/spec"
)

// A phrase is NAME[:key=value,…].
type phrase struct {
	name    string
	options string
}

func phraseOf(text string) phrase {
	name, options, _ := strings.Cut(text, ":")
	return phrase{strings.TrimSpace(name), strings.TrimSpace(options)}
}

// cutWhen takes a last @WHEN off a text. Without one, dst stays as it is.
func cutWhen(text string, dst *hooks.Schedule) (string, error) {
	at := strings.LastIndex(text, "@")
	if at < 0 {
		return text, nil
	}
	return text[:at], schedule(dst)(strings.TrimSpace(text[at+1:]))
}

// options are the setters of a phrase's keys.
type options map[string]setter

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

// read passes each value to its setter, and makes sure of the required keys.
func (p phrase) read(known options, required ...string) error {
	seen := map[string]bool{}
	for _, pair := range p.pairs() {
		key, set := pair[0], known[pair[0]]
		switch {
		case len(known) == 0:
			return fmt.Errorf("%s takes no options", p.name)
		case set == nil:
			return Unknown("option", key, slices.Sorted(maps.Keys(known)))
		case seen[key]:
			return fmt.Errorf("%s is given twice", key)
		}
		seen[key] = true
		if err := set(pair[1]); err != nil {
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

// toggle reads a switch, which its key alone turns on.
func toggle(dst *bool) setter {
	return func(text string) error { return boolean(dst)(cmp.Or(text, "true")) }
}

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
		if fieldSetter(reflect.New(field.Type).Elem()) != nil {
			list = append(list, Option{spec.Name(field), field.Tag.Get("help"), field.Index})
		}
	}
	return list
}

// varied returns a copy of a measure or layer with a phrase's options, which may
// also be those in more.
func varied[T any](original T, p phrase, more options) (T, error) {
	value := reflect.ValueOf(original)
	duplicate := reflect.New(reflect.Indirect(value).Type())
	duplicate.Elem().Set(reflect.Indirect(value))
	known := options{}
	for _, o := range Options(original) {
		known[o.Name] = o.setter(duplicate.Elem().FieldByIndex(o.index))
	}
	maps.Copy(known, more)
	err := p.read(known)
	if value.Kind() != reflect.Pointer {
		duplicate = duplicate.Elem()
	}
	return duplicate.Interface().(T), err
}

var defaultIsZero = regexp.MustCompile(`default:? 0($|[^.\d])`)

// setter refuses a zero where a zero stands for the default: in a field that starts
// out zero, unless its help says "default 0".
func (o Option) setter(field reflect.Value) setter {
	zeroMeansDefault := field.IsZero() && field.Kind() != reflect.Bool && !defaultIsZero.MatchString(o.Help)
	return func(text string) error {
		if err := fieldSetter(field)(text); err != nil {
			return err
		}
		if zeroMeansDefault && field.IsZero() {
			return fmt.Errorf("it cannot be %s; leave it out for the default", text)
		}
		return nil
	}
}

// fieldSetter returns nil for a type that has no text.
func fieldSetter(field reflect.Value) setter {
	if u, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return func(text string) error { return u.UnmarshalText([]byte(text)) }
	}
	switch {
	case field.Kind() == reflect.String:
		return via(field, verbatim)
	case field.Kind() == reflect.Bool:
		return via(field, toggle)
	case field.CanFloat():
		return via(field, func(x *float64) setter { return number(x, finite) })
	case field.CanUint():
		return via(field, seed)
	case field.CanInt():
		return via(field, integer)
	}
	return nil
}

// via reads a value of one type, and converts it to the field's.
func via[T any](field reflect.Value, read func(*T) setter) setter {
	return func(text string) error {
		value := reflect.New(reflect.TypeFor[T]())
		if err := read(value.Interface().(*T))(text); err != nil {
			return err
		}
		if v := value.Elem(); (v.CanInt() && field.OverflowInt(v.Int())) || (v.CanUint() && field.OverflowUint(v.Uint())) ||
			(v.CanFloat() && field.OverflowFloat(v.Float())) {
			return errors.New("it is too large")
		}
		field.Set(value.Elem().Convert(field.Type()))
		return nil
	}
}

func integer(dst *int64) setter {
	return func(text string) (err error) {
		if *dst, err = strconv.ParseInt(text, 10, 64); err != nil {
			return errors.New("it must be a whole number")
		}
		return nil
	}
}
