package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/parallel/progress"
	"github.com/gengap/gengap/internal/run/observe"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/measures"
)

// A Book holds the measures of a run, and takes them of its scene.
type Book struct {
	Log *Log
	// Excused is an error of a measure that only makes its values undefined.
	Excused error
	// Taking is told the name of each measure as it begins, and how far it is.
	Taking func(name string, done, total int)

	scene   *observe.Scene
	basics  []string
	entries []*Entry
	scores  map[string]scores // the latest of each split
	reads   measures.Split    // by the hook that is being called

	targetUnits func() []float64
}

// An Entry is a measure that has been checked.
type Entry struct {
	measures.Plan
	Measure measures.Measure
	options string
	watched []string // the keys that decided the run's end when it was last taken
}

// NewBook returns a book that knows the basic keys.
func NewBook(scene *observe.Scene, log *Log) *Book {
	set := scene.Recorder.Data
	return &Book{
		Log: log, scene: scene, basics: BasicKeys(set), scores: map[string]scores{},
		targetUnits: sync.OnceValue(func() []float64 { return set.Encoder().TargetUnits() }),
	}
}

func (b *Book) step() int { return b.scene.Step() }

// Enter checks a measure and adds it. Asked for twice, a measure has one entry.
// If the entry's Skip is set, it has not been added.
func (b *Book) Enter(m measures.Measure) (*Entry, error) {
	if Guard(func() error { _ = m.Name(); return nil }) != nil {
		return nil, fault.Inputf("a measure is nil, or has no name")
	}
	e := &Entry{Measure: m, watched: b.scene.Watched()}
	if err := Guard(func() (err error) {
		e.Plan, err = measures.PlanOf(m, b.scene.For("").Setup())
		return err
	}); err != nil {
		return nil, fault.Inputf("measure %s: %w", m.Name(), err)
	}
	if e.Skip != "" {
		return e, nil
	}
	if m.Name() == "" || len(e.Keys) == 0 {
		return nil, fault.Inputf("measure %T needs a name and a key", m)
	}
	e.options = spec.Options(e.Options)
	for _, key := range e.Keys {
		other := b.declaring(key)
		switch {
		case b.reserved(key):
			return nil, fault.Inputf("measure %s: the key %s belongs to the run itself", m.Name(), key)
		case other != nil && reflect.DeepEqual(other.Options, e.Options):
			return other, nil
		case other != nil:
			return nil, fault.Inputf("the key %s is asked for twice, with options %q and %q: give one another name with as=NAME",
				key, other.options, e.options)
		}
	}
	b.entries = append(b.entries, e)
	return e, nil
}

func (b *Book) reserved(key string) bool {
	return key == BatchLoss || key == Converged || strings.HasPrefix(key, "adversarial_") ||
		slices.Contains(b.basics, key) || (IsOwn(key) && strings.HasPrefix(key, "baseline_"))
}

func (b *Book) declaring(key string) *Entry {
	for _, e := range b.entries {
		if slices.Contains(e.Keys, key) {
			return e
		}
	}
	return nil
}

// Windows returns those that a key's measure reads.
func (b *Book) Windows(key string) []measures.Window {
	if e := b.declaring(key); e != nil {
		return e.Windows
	}
	return nil
}

// Check refuses a key that Value cannot give.
func (b *Book) Check(key string) error {
	known := append(slices.Clone(b.basics), BatchLoss)
	for _, e := range b.entries {
		known = append(known, e.Keys...)
	}
	switch {
	case slices.Contains(known, key):
		return nil
	case strings.HasPrefix(key, "validation_") && b.scene.Recorder.Data.Validation().Len() == 0:
		return fault.Inputf("the key %s needs validation rows (--validation)", key)
	}
	return fault.Inputf("this run has no key %q%s; it has %s", key, fault.Suggest(key, known), strings.Join(known, ", "))
}

// current returns a key's value if it has been taken of the step shown.
func (b *Book) current(key, options string) (measures.Value, bool) {
	v, ok := b.Log.Latest(key)
	return Public(v), ok && v.Step == b.step() && v.Options == options
}

// Value returns a key's value at the step shown, taking it if need be.
func (b *Book) Value(ctx context.Context, key string) (measures.Value, error) {
	var err error
	options := ""
	switch e := b.declaring(key); {
	case e != nil:
		options, err = e.options, b.Take(ctx, e)
	case key == BatchLoss:
		return Public(b.Log.batchLoss(b.step())), nil
	case !slices.Contains(b.basics, key):
		err = b.Check(key)
	default:
		options = b.basicOptions(key)
		if _, taken := b.current(key, options); !taken {
			err = b.basic(ctx, key)
		}
	}
	if err != nil {
		return measures.Value{}, err
	}
	v, _ := b.current(key, options)
	b.reads = b.reads.With(v.Reads)
	return v, nil
}

// Take logs a measure's values at the step shown, unless it already has. A certificate
// is taken again if a hook has since turned out to decide the run's end, which may void it.
func (b *Book) Take(ctx context.Context, e *Entry) error {
	watched := b.scene.Watched()
	if v, taken := b.current(e.Keys[0], e.options); taken && (v.Kind != measures.Certificate || slices.Equal(e.watched, watched)) {
		return nil
	}
	e.watched = watched
	return b.Retake(ctx, e)
}

// Retake logs a measure's values at the step shown: one for each of its keys, and
// any others under its name.
func (b *Book) Retake(ctx context.Context, e *Entry) error {
	name := e.Measure.Name()
	b.Taking(name, 0, 0)
	ctx = progress.With(ctx, func(done, total int) { b.Taking(name, done, total) })
	b.rewindState(e)
	var values []measures.Value
	b.reads = b.reads.With(b.scene.Reads()) // those were a hook's, if it is one that asks for this value
	err := Guard(func() (err error) {
		values, err = e.Measure.Measure(ctx, b.scene.For(e.owner()))
		return err
	})
	reads := b.scene.Reads().With(b.readBefore(e.Keys[0], e.options))
	err = cmp.Or(b.scene.Recorder.Device.Err(), err) // what a broken device gave is no result
	missing := "the measure gave no value for this key"
	if errors.Is(err, measures.ErrUndefined) || (err != nil && errors.Is(err, b.Excused)) {
		values, missing, err = onlyDetails(values, e.Keys, err.Error()), err.Error(), nil
	}
	for _, v := range values {
		foreign := v.Key != name && !strings.HasPrefix(v.Key, name+"/") || b.declaring(v.Key) != nil
		if err == nil && foreign && !slices.Contains(e.Keys, v.Key) {
			err = fmt.Errorf("it gave the key %q, where its own are %s and %s/…", v.Key, name, name)
		}
	}
	if err != nil {
		return fmt.Errorf("measure %s: %w", name, err)
	}
	for _, key := range e.Keys {
		if !slices.ContainsFunc(values, func(v measures.Value) bool { return v.Key == key }) {
			b.Log.Add(b.step(), e.options, measures.Value{Key: key, Undefined: missing, Reads: reads})
		}
	}
	values = slices.Clone(values)
	for i := range values {
		values[i].Reads = values[i].Reads.With(reads)
	}
	b.Log.Add(b.step(), e.options, values...)
	return nil
}

// readBefore returns the held-out rows behind a key's latest value, of which its owner may have kept something.
func (b *Book) readBefore(key, options string) measures.Split {
	if v, ok := b.Log.Latest(key); ok && v.Options == options {
		return measures.Split(v.Reads)
	}
	return ""
}

// BeginHook starts the record of the held-out rows that a hook reads, itself or through values.
func (b *Book) BeginHook() {
	b.scene.Reads()
	b.reads = ""
}

// Record logs a hook's own value.
func (b *Book) Record(v measures.Value) error {
	if v.Key == "" || b.reserved(v.Key) || b.declaring(v.Key) != nil {
		return fmt.Errorf("it recorded the key %q, which is empty or not its own", v.Key)
	}
	if err := b.scene.Recorder.Device.Err(); err != nil {
		return err
	}
	b.reads = b.reads.With(b.scene.Reads())
	v.Reads = v.Reads.With(b.reads).With(b.readBefore(v.Key, ""))
	b.Log.Add(b.step(), "", v)
	return nil
}
