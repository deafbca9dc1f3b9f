// Package cli is the gengap command, for a program that adds measures and models
// of its own to it. docs/extending.md has an example, and docs/commands.md the commands.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// An Extra is a measure or a model that every command then knows by name. Its
// exported fields are its options, named in snake case and explained by their
// `help` tags; the values that it is given here are their defaults.
//
// A run's folder stores exported fields only, so no other may be set. An option
// that starts at 0 cannot be set to 0, which by custom stands for a default,
// unless its help says "default 0".
type Extra struct {
	add func(*settings.Extras) error
}

// Measure adds a measure under its Name, with a line that says what it is.
func Measure(m measures.Measure, summary string) Extra {
	return Extra{func(e *settings.Extras) error { return e.AddMeasure(m, summary) }}
}

// Model adds a value of --model.
func Model(name string, layer nn.Layer) Extra {
	return Extra{func(e *settings.Extras) error { return e.AddModel(name, layer) }}
}

// Main runs the command that os.Args name. It returns if that succeeds, and
// otherwise ends the process: with status 1 for a failure, 2 for a wrong call or
// bad input, and 130 when interrupted.
func Main(extras ...Extra) {
	// Go ends a process whose output has lost its reader, unless that signal is taken. The write then fails instead.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	limit.CollectBelowCeiling()
	ctx, release := interruptible()
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr, extras...)
	if release(); status != statusDone {
		os.Exit(status)
	}
}

// echo is how soon a second signal is taken for a copy of the first: timeout(1)
// and job schedulers signal both a process and its group.
const echo = 100 * time.Millisecond

// interruptible returns a context that Ctrl-C, SIGTERM or the loss of the terminal cancels.
// A second signal ends the process.
func interruptible() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as nohup has it
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		cancel()
		first := time.Now()
		for s := range signals {
			if s != syscall.SIGHUP && time.Since(first) > echo { // a terminal and its shell both hang up
				os.Exit(statusInterrupted)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}
