package gengap

import (
	"context"
	"fmt"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings/builtin"
)

// Lengthen is [Train] for a config whose Dir holds the same run with fewer Epochs or Steps, finished or not.
// It carries that run on. The finished shorter run is kept in a folder within Dir, which the result's notes name.
//
// The steps that were made keep their rates. So a schedule that spanned the shorter run keeps that span, and then stays
// at its floor; the result's Config says so. If it ends at a rate of nothing, Lengthen refuses. Under any other schedule the
// result has the bits of a run that was this long from the start. A run that a hook has ended takes no more steps.
func Lengthen(ctx context.Context, c Config, hs ...hooks.Hook) (*Result, error) {
	shorter, err := c.asStored(hs)
	if err != nil {
		return nil, err
	}
	longer := shorter.spanning().with(store.Length{Epochs: c.Epochs, Steps: c.Steps})
	if err := longer.check(); err != nil {
		return nil, fault.Inputf("%w", err)
	}
	switch {
	case longer.openEnded() || longer.limit() == shorter.limit():
		return Train(ctx, shorter, hs...)
	case longer.limit() < shorter.limit() && shorter.openEnded():
		return nil, fault.Inputf("the run in %s has no set length: it goes on until its rule for stopping ends it, for up to %d steps", c.Dir, shorter.limit())
	case longer.limit() < shorter.limit():
		return nil, fault.Inputf("the run in %s is set to take up to %d steps, so it cannot be lengthened to %d", c.Dir, shorter.limit(), longer.limit())
	}
	var note string
	if err := fault.Guard(func() (err error) {
		note, err = longer.continues(shorter)
		return err
	}); err != nil {
		return nil, err
	}
	return train(ctx, longer, hs, &run.Shorter{Settings: shorter, Limit: shorter.limit(), Note: note})
}

// asStored returns a config with the length of the run in its folder, and with the defaults that this run was given.
func (c Config) asStored(hs []hooks.Hook) (Config, error) {
	folder := store.Folder(c.Dir)
	if folder == "" {
		return c, fault.Inputf("only a run with a Dir can be lengthened")
	}
	header, err := folder.Header()
	if err != nil {
		return c, err
	}
	length, err := run.LengthOf(header)
	if err != nil {
		return c, fault.Inputf("cannot rebuild the run in %s: %w", c.Dir, err)
	}
	if err := run.CheckOwn(folder); err != nil {
		return c, err
	}
	if header.FirstLength == nil {
		return c.with(length).resolved(hs)
	}
	first, err := c.with(*header.FirstLength).resolved(hs)
	if err != nil {
		return c, err
	}
	return first.spanning().with(length), nil
}

// resolved fills in every default.
func (c Config) resolved(hs []hooks.Hook) (Config, error) {
	device, progress := c.Device, c.Progress
	c.Device, c.Progress = nil, nil
	loop, c, err := newLoop(c, hs)
	if err != nil {
		return c, err
	}
	c.Device, c.Progress = device, progress
	return c, loop.Close()
}

func (c Config) with(length store.Length) Config {
	c.Epochs, c.Steps = length.Epochs, length.Steps
	return c
}

// spanning writes the run's length into each setting that takes it by default.
func (c Config) spanning() Config {
	steps := c.training(nil).Steps
	c.Schedule = builtin.Spanning(c.Schedule, steps)
	c.Average = builtin.SpanningAverage(c.Average, steps)
	c.Groups = slices.Clone(c.Groups)
	for i, g := range c.Groups {
		if g.Epochs == 0 {
			c.Groups[i].Schedule = builtin.Spanning(g.Schedule, steps)
		}
	}
	return c
}

// spentFactor is the factor of the rate below which a schedule that has run its course is not worth carrying on.
const spentFactor = 1e-4

// continues refuses a config that would not repeat the steps of a shorter run, or whose further steps would be idle.
// If it goes otherwise than that run's settings would at the new length, it returns a note that says so.
func (c Config) continues(shorter Config) (note string, err error) {
	const advice = "train it anew at the new length, or start a new run from its weights"
	now, before := c.training(nil), shorter.training(nil)
	if !now.Continues(before, shorter.limit()) {
		return "", fault.Inputf("the run in %s depends on its length, so a longer one would have taken other steps; %s", c.Dir, advice)
	}
	stretched := before
	stretched.Steps = now.Steps
	fixed := !now.Continues(stretched, now.Steps) || c.Data.IsTable() && c.Schedule == shorter.tableSchedule()
	factor := now.Factor(before.Steps, nil)
	for _, g := range now.Groups {
		if g.Schedule != nil && g.Epochs == 0 { // a group with Epochs is meant to end
			factor = min(factor, g.Schedule.Factor(before.Steps, now.Length()))
		}
	}
	switch {
	case factor == 0 || fixed && factor < spentFactor:
		return "", fault.Inputf("a schedule of the run in %s brings the rate to nothing by step %d, so more steps would not move the weights; %s",
			c.Dir, before.Steps, advice)
	case fixed:
		note = fmt.Sprintf("Settings that depend on the length stay as they were for the first %d steps, "+
			"so the result is not that of a run that was this long from the start.", before.Steps)
	}
	return note, nil
}
