package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gengap/gengap/internal/fault"
)

// A Task is an array's task that is still in Slurm's queue, waiting or running.
type Task struct {
	Job     string // of its array
	Cluster string // or "" for the local one
	Index   int
	Waiting bool
	Reason  string // for waiting, in Slurm's words
	Runs    []string
}

// ID is the task's name in Slurm's commands.
func (t Task) ID() string { return fmt.Sprintf("%s_%d", t.Job, t.Index) }

// ByRun returns the task of each run that has one.
func ByRun(queue []Task) map[string]Task {
	tasks := map[string]Task{}
	for _, t := range queue {
		for _, run := range t.Runs {
			tasks[run] = t
		}
	}
	return tasks
}

// Queue returns the tasks of the folder's arrays that wait or run. It looks for names,
// since Slurm forgets the ids of old jobs and then gives them to others.
func (f Folder) Queue(ctx context.Context) (queue []Task, err error) {
	names, err := f.names()
	if err != nil {
		return nil, err
	}
	byCluster := map[string][]string{}
	for _, name := range names {
		a, _ := f.array(name) // a damaged record matters only if its array is in the queue
		byCluster[a.Cluster] = append(byCluster[a.Cluster], name)
	}
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		args := on(cluster, "--noheader", "--all", "--array", "--format=%j|%F|%K|%T|%r", "--name="+strings.Join(byCluster[cluster], ","))
		listing, err := call(ctx, "", "squeue", args...)
		if err != nil {
			return nil, err
		}
		tasks, err := f.parseQueue(listing)
		if err != nil {
			return nil, err
		}
		queue = append(queue, tasks...)
	}
	return queue, nil
}

func (f Folder) parseQueue(listing string) (queue []Task, err error) {
	arrays := map[string]Array{}
	for line := range strings.Lines(listing) {
		if !strings.HasPrefix(line, namePrefix) {
			continue // the heading of a cluster
		}
		fields := strings.SplitN(strings.TrimSpace(line), "|", 5)
		if len(fields) < 5 {
			return nil, fmt.Errorf("squeue gave a line that is cut short: %q", line)
		}
		a, known := arrays[fields[0]]
		if !known {
			if a, err = f.array(fields[0]); err != nil {
				return nil, err
			}
			arrays[fields[0]] = a
		}
		index, err := strconv.Atoi(fields[2])
		if err != nil || index < 0 || index >= len(a.Tasks) {
			return nil, fmt.Errorf("squeue gave a task that was never submitted: %q", line)
		}
		t := Task{Job: fields[1], Cluster: a.Cluster, Index: index, Runs: a.Tasks[index]}
		if !slices.Contains([]string{"RUNNING", "COMPLETING", "CONFIGURING", "SUSPENDED"}, fields[3]) {
			t.Waiting, t.Reason = true, fields[4]
		}
		queue = append(queue, t)
	}
	return queue, nil
}

// jobs returns the ids of the tasks' arrays.
func jobs(queue []Task) (ids []string) {
	for _, t := range queue {
		if !slices.Contains(ids, t.Job) {
			ids = append(ids, t.Job)
		}
	}
	return ids
}

// Cancel ends some tasks' arrays. Those that run have Slurm's KillWait to write a checkpoint.
func Cancel(ctx context.Context, queue []Task) error {
	// Cancel the latest first, so that the end of one array cannot let the next one begin.
	queue = slices.Clone(queue)
	slices.SortFunc(queue, func(a, b Task) int {
		return cmp.Or(len(b.Job)-len(a.Job), strings.Compare(b.Job, a.Job), strings.Compare(a.Cluster, b.Cluster))
	})
	for _, t := range slices.CompactFunc(queue, func(a, b Task) bool { return a.Job == b.Job && a.Cluster == b.Cluster }) {
		if _, err := call(ctx, "", "scancel", on(t.Cluster, "--quiet", t.Job)...); err != nil {
			return err
		}
	}
	return nil
}

const (
	firstPause   = time.Second
	longestPause = time.Minute
	patience     = 5 * time.Minute // with a controller that has stopped answering
)

// Wait returns when the folder has no task in the queue. Until then it calls show with the queue after each poll.
func (f Folder) Wait(ctx context.Context, show func([]Task)) error {
	return poll(ctx, f.Queue, func(queue []Task) bool {
		if len(queue) > 0 {
			show(queue)
		}
		return len(queue) == 0
	})
}

// poll reads the queue until done accepts it. Every user of a cluster shares
// its controller, so the pause doubles each time, up to a minute.
func poll(ctx context.Context, read func(context.Context) ([]Task, error), done func([]Task) bool) error {
	answered := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		switch queue, err := read(ctx); {
		case err == nil && done(queue):
			return nil
		case err == nil:
			answered = time.Now()
		case errors.Is(err, fault.ErrInput), time.Since(answered) > patience:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
