package gengap

import (
	"context"
	"reflect"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/observe"
	"github.com/gengap/gengap/measures"
)

// This file has the other places to look at a run, once it has ended: its earlier steps, and more test rows.

// Replay gives a finished run the values that it would have if it had been trained with these hooks, each
// made by [hooks.Measure]. One replay of the training serves them all. They join the History and the folder only if it
// arrives at the run's very weights; after an error or an interruption nothing is stored. It returns the latest value of each key.
func (r *Result) Replay(ctx context.Context, hs ...hooks.Hook) ([]Record, error) {
	var requests []run.Request
	for i, h := range hs {
		if reflect.TypeOf(h) != reflect.TypeOf(hooks.Measure(hooks.AtEnd())) {
			return nil, fault.Inputf("hook %d is a %T, and a replay takes only those that hooks.Measure makes", i+1, h)
		}
		plan, _ := h.(hooks.Planner).Plan(measures.Setup{}) // it only repeats its arguments
		requests = append(requests, run.Request{When: plan.When, Measures: plan.Measures})
	}
	o, err := r.options()
	if err != nil {
		return nil, err
	}
	values, notes, err := r.run.Replay(ctx, o, requests)
	r.addNotes(notes)
	var records []Record
	for _, v := range values {
		records = append(records, r.detailed(v))
	}
	return records, err
}

// At returns the run as if it had been interrupted at an earlier step, to inspect or to predict with. Its weights
// are those that hooks saw then. They come from a checkpoint or the kept trajectory, or else by replay.
func (r *Result) At(ctx context.Context, step int) (*Result, error) {
	o, err := r.options()
	if err != nil {
		return nil, err
	}
	then, err := r.run.At(ctx, o, step)
	if err != nil {
		return nil, err
	}
	return newResult(r.Config, then), nil
}

// AlsoTest scores a finished run on more test rows, and returns the scores. They join its values, its folder
// and its Config's AlsoTest, where they replace any rows of the same name.
func (r *Result) AlsoTest(ctx context.Context, tests ...data.AlsoTest) (records []Record, err error) {
	if len(tests) == 0 {
		return nil, nil
	}
	with := *r
	with.Config.AlsoTest = run.Joined(r.Config.AlsoTest, tests)
	o, err := with.options()
	if err != nil {
		return nil, err
	}
	all := o.Data.AlsoTests()
	notes, err := r.run.AlsoTest(ctx, o, all[len(all)-len(tests):])
	if err != nil {
		return nil, err
	}
	r.Config.Data, r.Config.AlsoTest = o.Data, all
	r.addNotes(notes)
	for _, a := range tests {
		for _, key := range observe.AlsoTestKeys(o.Data, a.Name) {
			records = append(records, r.Value(key))
		}
	}
	return records, nil
}

// untested returns those of the Config's further test rows that the result's weights have no score on,
// as when they were asked for after the run had finished.
func (r *Result) untested() []data.AlsoTest {
	return slices.DeleteFunc(r.Config.Data.AlsoTests(), func(a data.AlsoTest) bool {
		options, _ := observe.AlsoTestOptions(r.Config.Data, a) // AlsoTest gives any error
		loss := r.Value(observe.AlsoTestKeys(r.Config.Data, a.Name)[0])
		return options != "" && loss.Options == options && loss.Step == r.Step
	})
}

func (r *Result) addNotes(notes []string) {
	for _, note := range notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}
