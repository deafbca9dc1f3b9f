package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// warning has Slurm signal the worker 30 to 90 seconds before its time is up.
const warning = "B:USR1@30"

// A Submission holds the runs to be submitted, and the options to submit them with.
type Submission struct {
	Folder  Folder
	Worker  Worker
	Options Options
	Cluster string // or several to choose from, or "" for the local one
	Limit   int    // on the tasks of an array
	Queue   []Task // of the folder
	Missing []string
}

// An Array is one job array, whose tasks are numbered from 0.
type Array struct {
	Name    string     `json:"name"` // of its job, and unlike any other's
	Job     string     `json:"job,omitempty"`
	Cluster string     `json:"cluster,omitempty"`
	Tasks   [][]string `json:"tasks"` // the runs of each
}

// Runs returns the number of runs in all the array's tasks.
func (a Array) Runs() int { return len(slices.Concat(a.Tasks...)) }

// arrays distributes the missing runs that are not yet queued over tasks and arrays.
func (s Submission) arrays() ([]Array, error) {
	earlier, err := s.Folder.names()
	if err != nil {
		return nil, err
	}
	queued := ByRun(s.Queue)
	runs := slices.DeleteFunc(slices.Clone(s.Missing), func(run string) bool { _, ok := queued[run]; return ok })
	var arrays []Array
	for tasks := range slices.Chunk(slices.Collect(slices.Chunk(runs, max(1, s.Options.RunsPerTask))), s.Limit) {
		name := fmt.Sprintf("%s%04d-%s", namePrefix, len(earlier)+len(arrays)+1, strings.ToLower(rand.Text()[:8]))
		arrays = append(arrays, Array{Name: name, Tasks: tasks})
	}
	return arrays, nil
}

// arguments returns sbatch's arguments for an array that is submitted after some others. Slurm throttles each array
// separately, so under a throttle an array waits for the earlier ones to end.
func (s Submission) arguments(a Array, before []Array) []string {
	indices := fmt.Sprintf("0-%d", len(a.Tasks)-1)
	var after []string
	if s.Options.Throttle > 0 {
		indices += fmt.Sprintf("%%%d", min(s.Options.Throttle, len(a.Tasks)))
		after = jobs(s.Queue)
		for _, b := range before {
			after = append(after, b.Job)
		}
	}
	return append([]string{
		"--parsable", "--job-name=" + a.Name, "--array=" + indices, "--output=" + cmp.Or(s.Folder.logPattern(a), os.DevNull),
		"--open-mode=append", "--requeue", "--signal=" + warning, "--nodes=1", "--ntasks=1",
	}, on(s.clusterAfter(before), s.Options.arguments(after)...)...)
}

// clusterAfter keeps a sweep's tasks on one cluster, since an array cannot wait for another cluster's.
func (s Submission) clusterAfter(before []Array) string {
	switch {
	case len(before) > 0:
		return cmp.Or(before[0].Cluster, s.Cluster)
	case len(s.Queue) > 0:
		return cmp.Or(s.Queue[0].Cluster, s.Cluster)
	}
	return s.Cluster
}

// Preview returns the arrays that Submit would make, and its calls of sbatch as a shell
// would write them, each with its script.
func (s Submission) Preview() ([]Array, string, error) {
	arrays, err := s.arrays()
	numbered := slices.Clone(arrays)
	var b strings.Builder
	for i, a := range arrays {
		fmt.Fprintf(&b, "sbatch %s <<'END'\n%sEND\n", words(s.arguments(a, numbered[:i])), s.script(a))
		numbered[i].Job = fmt.Sprintf("JOB%d", i+1)
	}
	return arrays, b.String(), err
}

// submitLimit matches Slurm's names for the limits on how many jobs a user, an account or a QOS may have queued,
// such as QOSMaxSubmitJobPerUserLimit and AssocGrpSubmitJobsLimit. Each task of an array counts as a job.
var submitLimit = regexp.MustCompile(`(Max|Grp)SubmitJob`)

func overLimit(err error) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && submitLimit.MatchString(refused.complaint)
}

// Submit queues the missing runs that are not queued yet. It returns the arrays that
// Slurm took, after an error too. No other may be submitting from the folder.
//
// If the cluster refuses so many tasks, each is given more runs. The limit is found by trying,
// since it may be set in several places, and the user's other jobs count towards it.
func (s Submission) Submit(ctx context.Context) ([]Array, error) {
	for {
		planned, err := s.arrays()
		if err != nil {
			return nil, err
		}
		taken, err := s.submit(ctx, planned)
		if !overLimit(err) {
			return taken, err
		}
		room, runs := len(planned[0].Tasks)/2, 0
		for _, a := range planned {
			runs += a.Runs()
		}
		if len(taken) > 0 {
			// These have used up the room, and would leave all the other runs to a few tasks.
			if err := s.withdraw(ctx, taken); err != nil {
				return taken, err
			}
			room = len(taken) * s.Limit
		}
		if room == 0 {
			return nil, fmt.Errorf("%w; the cluster takes not even one more job of yours, so submit again when some have ended", err)
		}
		s.Options.RunsPerTask = (runs + room - 1) / room
	}
}

func (s Submission) submit(ctx context.Context, arrays []Array) ([]Array, error) {
	if err := os.MkdirAll(string(s.Folder), 0o777); err != nil {
		return nil, err
	}
	for i := range arrays {
		// The record comes first, so that no kill leaves a job that is not known.
		a := &arrays[i]
		a.Cluster = s.clusterAfter(arrays[:i])
		if err := s.Folder.record(*a); err != nil {
			return arrays[:i], err
		}
		reply, err := call(ctx, s.script(*a), "sbatch", s.arguments(*a, arrays[:i])...)
		if overLimit(err) {
			_ = os.Remove(s.Folder.path(a.Name + recordSuffix)) // one that stays is only looked for in vain
		}
		var chosen string
		if err == nil {
			a.Job, chosen, err = parseJob(reply)
		}
		if err != nil {
			return arrays[:i], err
		}
		if a.Cluster != "" && chosen != "" && chosen != a.Cluster {
			a.Cluster = chosen
			if err := s.Folder.record(*a); err != nil {
				return arrays[:i+1], err
			}
		}
	}
	return arrays, nil
}

// withdraw cancels some arrays, and gives them two minutes to leave the queue, as they count towards the limit until then.
func (s Submission) withdraw(ctx context.Context, arrays []Array) error {
	var tasks []Task
	for _, a := range arrays {
		tasks = append(tasks, Task{Job: a.Job, Cluster: a.Cluster})
	}
	if err := Cancel(ctx, tasks); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	_ = poll(brief, s.Folder.Queue, func(queue []Task) bool { // any that stay only leave less room
		return !slices.ContainsFunc(jobs(queue), func(job string) bool { return slices.Contains(jobs(tasks), job) })
	})
	return ctx.Err()
}
