package gengap

import (
	"context"
	"errors"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run"
)

// Train runs a config, calling the hooks as it goes. Settings, hooks and memory
// are checked before step 1.
//
// If the config's Dir holds this same run, Train resumes it, or returns its result
// if it has finished; what a damaged folder has lost is trained again.
// Cancelling the context interrupts the run, with a checkpoint.
// A run that began and was then interrupted, diverged or failed returns both its
// Result and an error.
func Train(ctx context.Context, c Config, hs ...hooks.Hook) (*Result, error) {
	return train(ctx, c, hs, nil)
}

// train is Train, or with a shorter run Lengthen.
func train(ctx context.Context, c Config, hs []hooks.Hook, shorter *run.Shorter) (*Result, error) {
	loop, c, err := newLoop(c, hs)
	if err != nil {
		return nil, err
	}
	loop.Shorter = shorter
	ended, err := loop.Run(ctx)
	if err = errors.Join(err, loop.Close()); ended == nil {
		return nil, err
	}
	res := newResult(c, ended)
	if err == nil {
		_, err = res.AlsoTest(ctx, res.untested()...)
	}
	return res, err
}

// Check makes the checks that Train makes before step 1, as for the CPU, and returns the config with
// every default filled in. It trains nothing and writes nothing.
func Check(c Config, hs ...hooks.Hook) (Config, error) {
	device := c.Device
	c.Device = nil
	loop, c, err := newLoop(c, hs)
	c.Device = device
	if err != nil {
		return c, err
	}
	return c, errors.Join(loop.CheckInitFile(), loop.Close())
}

// newLoop returns a loop that is ready to run, and the config with every default filled in.
func newLoop(c Config, hs []hooks.Hook) (*run.Loop, Config, error) {
	plainTable := c.isPlainTable()
	c, n, err := c.prepare()
	if err != nil {
		return nil, c, err
	}
	loop, err := run.New(c.options(n), hs)
	if err != nil {
		return nil, c, err
	}
	c = c.withHookDefaults(n, plainTable, loop.MayStop(), loop.MayConverge())
	o := c.options(n)
	if o.TensorBoards, err = tensorBoardDirs(hs, o.Folder); err == nil {
		err = loop.Prepare(o)
	}
	if err != nil {
		return nil, c, errors.Join(err, loop.Close())
	}
	return loop, c, nil
}
