package settings

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gengap/gengap/optim"
)

// This file has the flags that treat some parameters differently: --freeze and --group.

// parseNames reads names of layers or parameters.
func parseNames(text, separator string) (names []string, err error) {
	for name := range strings.SplitSeq(text, separator) {
		if name, err = parseName(strings.TrimSpace(name)); err != nil {
			return nil, fmt.Errorf("name layers or parameters, as in fc1%sbn.bias", separator)
		}
		names = append(names, name)
	}
	return names, nil
}

func (r *Run) freeze() binding {
	set := func(text string) (err error) {
		r.Config.Freeze, err = parseNames(text, ",")
		return err
	}
	take := func() string {
		text := strings.Join(r.Config.Freeze, ",")
		if names, _ := parseNames(text, ","); !slices.Equal(names, r.Config.Freeze) {
			return ""
		}
		r.Config.Freeze = nil
		return text
	}
	return binding{set, take}
}

// groupFlags are the keys of a group. They are a run's own flags, bound to a Run that stands for the group.
func (r *Run) groupFlags() []Flag {
	return append(r.optimiserFlags(), r.scheduleFlag(), r.warmUpFlag(), Flag{Name: "epochs", Arg: "N", value: whole(&r.Config.Epochs, 1)})
}

func (r *Run) groups() binding {
	c := &r.Config
	set := func(text string) error {
		g, err := r.parseGroup(text)
		c.Groups = append(c.Groups, g)
		return err
	}
	take := func() string {
		if len(c.Groups) == 0 {
			return ""
		}
		text := r.groupText(c.Groups[0])
		if g, err := r.parseGroup(text); err != nil || !reflect.DeepEqual(g, c.Groups[0]) {
			return ""
		}
		c.Groups = c.Groups[1:]
		return text
	}
	return binding{set, take}
}

// parseGroup reads NAME+NAME:key=value,…. Without optim=, the keys vary the run's optimiser.
func (r *Run) parseGroup(text string) (g optim.Group, err error) {
	p, sub := phraseOf(text), &Run{extras: r.extras, prefix: r.prefix}
	if g.Params, err = parseNames(p.name, "+"); err != nil {
		return g, err
	}
	flags := sub.groupFlags()
	if sub.given, err = r.groupValues(p, flags); err != nil {
		return g, err
	}
	if slices.ContainsFunc(sub.optimiserFlags(), func(f Flag) bool { return sub.Has(f.Name) }) {
		sub.Config.Optimizer = r.Config.Optimizer
	}
	for _, f := range flags {
		texts := sub.given[f.Name].Texts
		if texts == nil && f.Default != "" && f.Name != "schedule" && sub.Has("optim") {
			texts = []string{f.Default}
		}
		for _, text := range texts {
			if err := f.value.set(text); err != nil {
				return g, fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	}
	for _, f := range flags {
		if f.check != nil && sub.Has(f.Name) {
			if err := f.check(); err != nil {
				return g, fmt.Errorf("%s %w", f.Name, err)
			}
		}
	}
	switch {
	case len(sub.given) == 0:
		err = errors.New("say what is different for them, as in " + p.name + ":lr=0.1,weight-decay=0")
	case sub.Config.Frozen:
		err = fmt.Errorf("lr cannot be 0; --%sfreeze keeps parameters as they are", r.prefix)
	case sub.Has("warm-up") && !sub.Has("schedule"):
		err = errors.New("warm-up needs the group's own schedule=…")
	}
	g.Optimizer, g.Schedule, g.Epochs = sub.Config.Optimizer, sub.Config.Schedule, sub.Config.Epochs
	return g, err
}

// groupValues sorts a group's keys by flag. A value may be a phrase with options of its own, as in
// optim=muon:steps=3,rescale,lr=0.2. That phrase ends at the next key that is a flag's and not its optimiser's.
func (r *Run) groupValues(p phrase, flags []Flag) (Values, error) {
	var names []string
	for _, f := range flags {
		names = append(names, f.Name)
	}
	given, open := Values{}, []string(nil) // open holds the latest value, if that is a phrase with options
	for _, pair := range p.pairs() {
		key, text := pair[0], pair[1]
		i := slices.Index(names, key)
		switch {
		case open != nil && (i < 0 || r.hasOption(phraseOf(open[0]).name, key)):
			open[0] += "," + strings.TrimSuffix(key+"="+text, "=")
			continue
		case i < 0:
			return nil, Unknown("option", key, names)
		case given[key].Texts != nil:
			return nil, fmt.Errorf("%s is given twice", key)
		case flags[i].Arg == "":
			text = cmp.Or(text, "true")
		}
		given[key], open = Value{Texts: []string{text}}, nil
		if strings.Contains(text, ":") {
			open = given[key].Texts
		}
	}
	return given, nil
}

// hasOption reports whether the optimiser of a name takes a key in its phrase.
func (r *Run) hasOption(optimiser, key string) bool {
	base, ok := r.extras.optimisers().find(optimiser)
	if ok {
		known, _ := optimiserOptions(base, base)
		_, ok = known.find(key)
	}
	return ok
}

// groupText writes a group with its optimiser in full. The caller checks that the text says everything.
func (r *Run) groupText(g optim.Group) string {
	sub := &Run{extras: r.extras}
	sub.Config.Optimizer, sub.Config.Schedule, sub.Config.Epochs = g.Optimizer, g.Schedule, g.Epochs
	var pairs []string
	for _, f := range slices.Backward(sub.groupFlags()) {
		if text := f.value.take(); text != "" && (text != f.Default || f.Arg == "NAME") {
			pairs = append(pairs, f.Name+"="+text)
		}
	}
	slices.Reverse(pairs)
	return strings.Join(g.Params, "+") + ":" + strings.Join(pairs, ",")
}
