package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// This file has a program's own optimisers, losses and schedules. The fields of each are the defaults of its options.

// AddOptimizer adds a value of --optim.
func (e *Extras) AddOptimizer(name string, o optim.Optimizer) error {
	if o != nil && !isOwn(o) { // the flags' defaults would replace its fields
		return fmt.Errorf("the optimiser %q: %T is a ready one, whose fields are set by flags or a settings file", name, o)
	}
	return addChoice(e, &e.ownOptimisers, "optimiser", name, o, methods.names())
}

// AddLoss adds a value of --loss.
func (e *Extras) AddLoss(name string, l nn.Loss) error {
	return addChoice(e, &e.ownLosses, "loss", name, l, losses.names())
}

// AddSchedule adds a value of --schedule.
func (e *Extras) AddSchedule(name string, s optim.Schedule) error {
	return addChoice(e, &e.ownSchedules, "schedule", name, s, schedules.names())
}

func addChoice[T any](e *Extras, own *menu[T], what, name string, value T, ready []string) error {
	if err := errors.Join(e.addTypes(value), checkFree(name, slices.Concat(ready, own.names()))); err != nil {
		return fmt.Errorf("the %s %q: %w", what, name, err)
	}
	*own = append(*own, menu[T]{{name, value}}...)
	return nil
}

// orOwn returns a binding that also knows a program's own values, each as a phrase with its options.
// ready binds the others, and names lists all.
func orOwn[T any](field *T, own menu[T], names []string, ready binding) binding {
	set := func(text string) (err error) {
		p := phraseOf(text)
		if base, ok := own.find(p.name); ok {
			*field, err = varied(base, p, nil)
			return err
		}
		if !slices.Contains(names, p.name) {
			return Unknown("name", p.name, names)
		}
		return ready.set(text)
	}
	take := func() string {
		if text := ready.take(); text != "" {
			return text
		}
		for _, base := range own {
			if text := variedPhrase(base.name, *field, base.value, nil); text != "" {
				*field = *new(T)
				return text
			}
		}
		return ""
	}
	return binding{set, take}
}

// withOwn adds a program's own values to a flag's binding, words and help.
func withOwn[T any](f Flag, field *T, own menu[T]) Flag {
	if own != nil {
		f.Words = slices.Concat(f.Words, own.names())
		f.value = orOwn(field, own, f.Words, f.value)
		f.Help += ownHelp(own)
	}
	return f
}

// ownHelp lists a program's own values with their options and defaults, as an addition to a flag's help.
func ownHelp[T any](own menu[T]) (help string) {
	for _, item := range own {
		help += "; " + item.name
		separator := "[:"
		for _, o := range Options(item.value) {
			help += separator + o.Name + "=" + o.textIn(item.value)
			separator = ","
		}
		if separator == "," {
			help += "]"
		}
	}
	return help
}

// textIn returns the option's value in the struct that it is a field of.
func (o Option) textIn(of any) string {
	return textOf(reflect.Indirect(reflect.ValueOf(of)).FieldByIndex(o.index).Interface())
}
