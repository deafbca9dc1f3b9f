package settings

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

// A scheduleForm turns the phrase of one kind of schedule into its value, and back.
type scheduleForm struct {
	parse func(phrase) (optim.Schedule, error)
	text  func(name string, s optim.Schedule) string // "" if s is of another kind, or no phrase gives it
}

// schedules are the values of --schedule, the default first.
var schedules = menu[scheduleForm]{
	{"constant", scheduleOf(func(*optim.Constant) options { return nil })},
	{"step", scheduleOf(stepOptions).withOneUnit("step:epochs=30,gamma=0.1")},
	{"cosine", scheduleOf(cosineOptions)},
	{"linear", scheduleOf(linearOptions)},
	{"one-cycle", scheduleOf(oneCycleOptions)},
	{"milestones", scheduleOf(milestoneOptions).withOneUnit("milestones:epochs=80/120,gamma=0.1")},
	{"plateau", scheduleOf(onPlateauOptions)},
}

// scheduleOf returns the form of a schedule whose options are bound by a function.
func scheduleOf[S optim.Schedule](optionsOf func(*S) options) scheduleForm {
	return scheduleForm{
		parse: func(p phrase) (optim.Schedule, error) {
			var s S
			err := p.read(optionsOf(&s))
			return s, err
		},
		text: func(name string, s optim.Schedule) string {
			if s, ok := s.(S); ok {
				return phraseFor(name, s, optionsOf)
			}
			return ""
		},
	}
}

// withOneUnit returns a form whose phrase must have either epochs or steps.
func (f scheduleForm) withOneUnit(example string) scheduleForm {
	parse := func(p phrase) (optim.Schedule, error) {
		has := func(key string) bool {
			return slices.ContainsFunc(p.pairs(), func(pair [2]string) bool { return pair[0] == key })
		}
		s, err := f.parse(p)
		if err == nil && has("epochs") == has("steps") {
			err = errors.New("give either epochs or steps, as in " + example)
		}
		return s, err
	}
	return scheduleForm{parse, f.text}
}

func stepOptions(s *optim.StepDecay) options {
	return options{{"epochs", whole(&s.Epochs, 1)}, {"steps", whole(&s.Steps, 1)}, {"gamma", number(&s.Gamma, positive)}}
}

func cosineOptions(c *optim.Cosine) options {
	return options{{"steps", whole(&c.Steps, 1)}, {"floor", number(&c.Floor, belowOne)}}
}

func linearOptions(l *optim.Linear) options {
	return options{{"steps", whole(&l.Steps, 1)}, {"floor", number(&l.Floor, belowOne)}}
}

func oneCycleOptions(c *optim.OneCycle) options {
	return options{
		{"steps", whole(&c.Steps, 1)}, {"rise", number(&c.Rise, inside01)}, {"start", number(&c.Start, inside01)},
		{"floor", number(&c.Floor, inside01)}, {"linear", toggle(&c.Linear)},
	}
}

func milestoneOptions(m *optim.Milestones) options {
	return options{{"epochs", milestones(&m.Epochs)}, {"steps", milestones(&m.Steps)}, {"gamma", number(&m.Gamma, positive)}}
}

func onPlateauOptions(p *optim.Plateau) options {
	return options{
		{"key", scalar(&p.Key, parseName)}, {"patience", whole(&p.Patience, 1)}, {"gamma", number(&p.Gamma, inside01)},
		{"threshold", number(&p.Threshold, inside01)}, {"cooldown", whole(&p.Cooldown, 0)}, {"floor", number(&p.Floor, belowOne)},
		{"steps", whole(&p.Steps, 1)},
	}
}

// milestones binds rising whole numbers, written as 80/120.
func milestones(field *[]int) binding {
	parse := func(text string) (list []int, err error) {
		for part := range strings.SplitSeq(text, "/") {
			var n int
			err = cmp.Or(err, Count(&n, part))
			list = append(list, n)
		}
		if err != nil || !slices.IsSorted(list) {
			return nil, errors.New("it must be whole numbers from 1 up, in rising order, as in 80/120")
		}
		return list, nil
	}
	set := func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
	take := func() string {
		var parts []string
		for _, n := range *field {
			parts = append(parts, strconv.Itoa(n))
		}
		text := strings.Join(parts, "/")
		if _, err := parse(text); err != nil {
			return ""
		}
		*field = nil
		return text
	}
	return binding{set, take}
}

func (r *Run) scheduleFlag() Flag {
	return withOwn(Flag{Name: "schedule", Arg: "NAME", Default: schedules[0].name, value: binding{r.setSchedule, r.takeSchedule}, Words: schedules.names(),
		canonical: r.canonicalSchedule, aliases: "scheduler",
		Help: "how the learning rate changes: constant, step:epochs=N[,gamma=0.1], milestones:epochs=N/N[,gamma=0.1] (both also with steps=), " +
			"cosine[:steps=N,floor=0], linear[:steps=N,floor=0], one-cycle[:steps=N,rise=0.3,start=0.04,floor=X,linear] " +
			"or plateau[:key=validation_loss,patience=10,gamma=0.1,threshold=1e-4,cooldown=0,floor=0,steps=N]"},
		&r.Config.Schedule, r.extras.ownSchedules)
}

func (r *Run) setSchedule(text string) (err error) {
	p := phraseOf(text)
	form, ok := schedules.find(p.name)
	if !ok {
		return Unknown("schedule", p.name, schedules.names())
	}
	r.Config.Schedule, err = form.parse(p)
	return err
}

func (r *Run) takeSchedule() string {
	for _, form := range schedules {
		if text := form.value.text(form.name, r.Config.Schedule); text != "" {
			r.Config.Schedule = nil
			return text
		}
	}
	return ""
}

func (r *Run) warmUpFlag() Flag {
	return Flag{Name: "warm-up", Arg: "STEPS", value: r.warmUp(),
		Help: "raise the learning rate linearly over this many steps, before the schedule begins"}
}

// warmUp binds the steps of an optim.WarmUp around the schedule. With 0 steps there is none.
func (r *Run) warmUp() binding {
	get := func() optim.WarmUp {
		if w, ok := r.Config.Schedule.(optim.WarmUp); ok {
			return w
		}
		return optim.WarmUp{Then: r.Config.Schedule}
	}
	put := func(w optim.WarmUp) {
		r.Config.Schedule = w
		if w.Steps == 0 {
			r.Config.Schedule = w.Then
		}
	}
	return through(get, put, func(w *optim.WarmUp) binding { return whole(&w.Steps, 0) })
}

func (r *Run) canonicalSchedule(s measures.Setup) {
	r.Config.Schedule = explicitSchedule(r.Config.Schedule, s.Steps)
}

// explicitSchedule fills in the defaults of a ready schedule.
func explicitSchedule(s optim.Schedule, steps int) optim.Schedule {
	if _, warm := s.(optim.WarmUp); !warm {
		s = builtin.Spanning(s, steps)
	}
	switch s := s.(type) {
	case optim.StepDecay:
		s.Gamma = cmp.Or(s.Gamma, defaults.StepGamma)
		return s
	case optim.Milestones:
		s.Gamma = cmp.Or(s.Gamma, defaults.StepGamma)
		return s
	case optim.OneCycle:
		s.Rise = cmp.Or(s.Rise, defaults.OneCycleRise)
		s.Start = cmp.Or(s.Start, defaults.OneCycleStart)
		s.Floor = cmp.Or(s.Floor, s.Start/defaults.OneCycleFall)
		return s
	case optim.Plateau:
		s.Patience = cmp.Or(s.Patience, defaults.PlateauPatience)
		s.Gamma = cmp.Or(s.Gamma, defaults.StepGamma)
		s.Threshold = cmp.Or(s.Threshold, defaults.PlateauThreshold)
		return s
	case optim.WarmUp:
		s.Then = explicitSchedule(s.Then, 0) // what follows a warm-up is shorter than the run
		return s
	}
	return s
}
