package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
)

func takeOneStep(ctx context.Context) error {
	set, err := data.MNIST(ctx)
	if err != nil {
		return err
	}
	return train(ctx, works[0].config(set, 0), 1, func(context.Context, hooks.Event) error { return errTimed })
}

// dataFolder returns where gengap keeps the named sets.
func dataFolder() string {
	cache, _ := os.UserCacheDir() // without one, loading fails and says so
	return cmp.Or(os.Getenv("GENGAP_DATA"), filepath.Join(cache, "gengap"))
}

// compareStartUp times whole processes.
func compareStartUp(ctx context.Context, peers string) (ours, theirs timings, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	ours, theirs = timings{}, timings{}
	for range max(1, *rounds) {
		for _, side := range []struct {
			times   timings
			command *exec.Cmd
		}{
			{ours, exec.CommandContext(ctx, self, "-one-step")},
			{theirs, exec.CommandContext(ctx, *python, filepath.Join(peers, "step.py"), "--one-step", filepath.Join(dataFolder(), "mnist"))},
		} {
			start := time.Now()
			if output, err := side.command.CombinedOutput(); err != nil {
				return nil, nil, fmt.Errorf("%s: %w\n%s", side.command.Path, err, output)
			}
			side.times["default"] = append(side.times["default"], 1000*time.Since(start).Seconds())
		}
	}
	return ours, theirs, nil
}
