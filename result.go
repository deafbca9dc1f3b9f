package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// A Result is a trained network with all that was recorded of it.
type Result struct {
	// Config has its defaults filled in. Measure and Inspect heed later changes to
	// its Device, Threads, Memory and Progress.
	Config Config
	Reason hooks.Reason
	Steps  int // that were taken
	// Step is that of the result's weights: the last, or the best that a hook kept,
	// or for an unfinished run that was opened, the latest checkpoint's.
	Step int
	// Imported says that the weights were trained elsewhere. Steps is then 0, and of
	// Config only the data, the model and the loss describe them.
	Imported bool
	Notes    []string // what a reader of the values should know

	log    *store.Log
	past   *replay.Past
	states map[string][]byte // of the measures
	values *network.Values   // nil after divergence, or a failure of the device
	origin seen.Rows         // that imported weights were trained on
}

// A Record is a value with where it came from. If it is undefined, its Number is NaN.
type Record struct {
	measures.Value
	Step    int
	Options string // the measure's, as key=value,…
}

func recordOf(v store.Value) Record { return Record{store.Public(v), v.Step, v.Options} }

func (r *Result) detailed(v store.Value) Record {
	record := recordOf(v)
	record.Details = r.log.Details(v.Key)
	return record
}

// Value returns the latest value of a key, with its details. For one that was never
// recorded, it is undefined and says so.
func (r *Result) Value(key string) Record {
	if v, ok := r.log.Latest(key); ok {
		return r.detailed(v)
	}
	return recordOf(store.Logged(0, measures.Value{
		Key: key, Undefined: "the run did not record this key" + fault.Suggest(key, r.log.Keys()),
	}, ""))
}

// Values returns the latest value of each key, in the order in which the keys first appeared.
func (r *Result) Values() []Record {
	var records []Record
	for _, key := range r.log.Keys() {
		records = append(records, r.Value(key))
	}
	return records
}

// History returns every value by step, but for the minibatch losses, and without details.
func (r *Result) History() []Record {
	records := make([]Record, 0, r.log.Len())
	for v := range r.log.History() {
		records = append(records, recordOf(v))
	}
	return records
}

// BatchLosses returns the minibatch's loss before each update, that of step 1 first.
func (r *Result) BatchLosses() []float32 { return slices.Clone(r.log.BatchLosses) }

var errNoWeights = fault.Inputf("a run that diverged, or whose device failed, has no weights; Open gives its last good checkpoint")

func (r *Result) lab() (*lab, error) {
	c := r.Config.withDefaults()
	if err := c.check(); err != nil {
		return nil, fault.Inputf("%w", err)
	}
	if r.values == nil {
		return nil, errNoWeights
	}
	s, err := newLab(c, r.past, r.log)
	if err != nil {
		return nil, err
	}
	s.scene.Show(r.Step, *r.values)
	s.book.SetStates(r.states)
	s.recorder.Final = r.Step
	return s, nil
}

// Inspect shows the result's network to a function. Windows are replayed.
func (r *Result) Inspect(look func(v measures.View) error) error {
	s, err := r.lab()
	if err != nil {
		return err
	}
	err = fault.Guard(func() error { return look(s.scene.For("")) })
	return errors.Join(cmp.Or(s.device.Err(), err), s.close())
}

// Measure takes measures of a finished run, adds them to its values and its
// folder, and returns them. Windows are replayed.
func (r *Result) Measure(ctx context.Context, ms ...measures.Measure) (records []Record, err error) {
	if !r.Reason.Finished() {
		return nil, fault.Inputf("the run has not finished (it was left %s at step %d), so it cannot be measured", r.Reason, r.Steps)
	}
	if folder := r.past.Folder; folder != "" {
		unlock, failure := r.claim(folder)
		if failure != nil {
			return nil, failure
		}
		defer func() { err = errors.Join(err, unlock()) }()
	}
	s, err := r.lab()
	if err != nil {
		return nil, err
	}
	before := r.log.Len()
	err = errors.Join(fault.Guard(func() error { return s.measureAgain(ctx, ms) }), s.close())
	r.Notes = append(r.Notes, s.notes...)
	for _, v := range r.log.Between(before, r.log.Len()) {
		records = append(records, r.detailed(v))
	}
	return records, err
}

// claim locks the folder if it still holds this run, and reads its log again, as
// another process may have added to it.
func (r *Result) claim(folder store.Folder) (unlock func() error, err error) {
	end, err := folder.End()
	if err != nil {
		return nil, err
	}
	if end == nil || !reflect.DeepEqual(end.Network, store.NewSnapshot(r.past.Training.Network, r.Step, *r.values)) {
		return nil, fault.Inputf("%s no longer holds this run", folder)
	}
	if unlock, err = folder.Lock(); err != nil {
		return nil, err
	}
	folder.Tidy()
	log, err := store.ReadLog(folder, -1)
	if err == nil && log.Size() < end.LogSize {
		err = folder.DamagedLog()
	}
	if err == nil {
		err = folder.SetAsideLog(log.Size())
	}
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	r.log = log
	return unlock, nil
}

// measureAgain saves each measure as it is taken, so that a later failure loses none.
func (s *lab) measureAgain(ctx context.Context, ms []measures.Measure) error {
	entries, needs, err := s.enter(ms, hooks.AtEnd())
	if err != nil {
		return err
	}
	if err := s.recorder.Reserve(needs, 0); err != nil {
		return err
	}
	if err := s.checkMeasuring(entries); err != nil {
		return err
	}
	for _, e := range entries {
		former, had := s.book.Log.Latest(e.Keys[0])
		if err := s.book.Retake(ctx, e); err != nil {
			return err
		}
		if latest, _ := s.book.Log.Latest(e.Keys[0]); had && former.Options != latest.Options {
			s.note("%s had been taken with other options (%s); that value stays in the history.", former.Key, former.Options)
		}
		if folder := s.recorder.Past.Folder; folder != "" {
			if err := s.book.Log.Save(folder); err != nil {
				return fmt.Errorf("storing %s: %w", e.Measure.Name(), err)
			}
		}
	}
	return nil
}
