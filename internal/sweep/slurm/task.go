package slurm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strconv"

	"github.com/gengap/gengap/internal/files/filelock"
)

// ErrWarned is why a task stops when Slurm warns it of its time limit, or of pre-emption.
var ErrWarned = fmt.Errorf("warned by Slurm: %w", context.Canceled)

// Warned returns a context that the warning cancels, with ErrWarned as its cause.
// SIGTERM is no warning: it may come from scancel, and where it comes from pre-emption
// Slurm does the requeueing.
func Warned(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	if warningSignal != nil {
		signal.Notify(signals, warningSignal)
	}
	go func() {
		select {
		case <-signals:
			cancel(ErrWarned)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

// Requeue puts the task that calls it back in the queue.
func Requeue(ctx context.Context) error {
	// SLURM_JOB_ID will not do: for an array's last task it means the whole array.
	job, index := os.Getenv("SLURM_ARRAY_JOB_ID"), os.Getenv("SLURM_ARRAY_TASK_ID")
	if job == "" || index == "" {
		return errors.New("this process is no task of a job array")
	}
	_, err := call(ctx, "", "scontrol", "requeue", job+"_"+index)
	return err
}

// Threads returns how many CPUs the task has, which may be fewer than it can see, or 0
// if that is not known. Of CPUs that were not asked for, it counts up to 8.
func Threads() int {
	if asked, err := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK")); err == nil {
		return asked
	}
	given, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_ON_NODE"))
	return min(given, 8)
}

// Refresh calls collect, unless another task has begun to collect since this call began. So tasks that end together
// read the sweep's runs once or twice, and not once each.
func (f Folder) Refresh(ctx context.Context, collect func() error) (err error) {
	due := f.path(dueFile)
	if err := os.WriteFile(due, nil, 0o666); err != nil {
		return err
	}
	unlock, err := filelock.Wait(ctx, f.path("results.lock"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if errors.Is(os.Remove(due), fs.ErrNotExist) {
		return nil
	}
	return collect()
}
