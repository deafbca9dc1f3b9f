package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/sweep"
	"github.com/gengap/gengap/internal/sweep/slurm"
)

const clusterGroup = "On a cluster"

var slurmFlags = []settings.Flag{
	{Name: "partition", Arg: "NAME", Help: "the partition to run in"},
	{Name: "account", Arg: "NAME", Help: "the account to charge"},
	{Name: "time", Arg: "TIME", Help: "the time limit of each task, such as 90 (minutes), 4:00:00 or 2-12; a task that reaches it is requeued"},
	{Name: "mem", Arg: "SIZE", Help: "the memory of each task, such as 8G"},
	{Name: "cpus", Arg: "N", Help: "the CPUs of each task, and so its threads"},
	{Name: "gpus", Arg: "[TYPE:]N", Help: "the GPUs of each task, for runs with --device cuda"},
	{Name: "throttle", Arg: "N", Help: "the most tasks that run at once"},
	{Name: "runs-per-task", Arg: "N", Help: "how many runs a task does in turn (default 1)"},
	{Name: "sbatch", Arg: "OPTION[=VALUE]", Repeatable: true, Help: "another long option of sbatch, such as qos=long"},
}

// addSlurm gives 'gengap sweep' the flags for a cluster, and returns the commands that go with them.
func (a *app) addSlurm(cmd *cobra.Command) (takeOver, []*cobra.Command) {
	asked := cmd.Flags().Bool("slurm", false, "submit the missing runs to Slurm; options that are not given are those of the folder's last submission")
	given := addFlags(cmd, slurmFlags...)
	wait := cmd.Flags().Bool("wait", false, "return when the tasks have ended")
	names := []string{"slurm", "wait"}
	for _, f := range slurmFlags {
		names = append(names, f.Name)
	}
	for _, name := range names {
		cmd.Flags().Lookup(name).Annotations = map[string][]string{groupKey: {clusterGroup}}
	}
	cmd.Example += "\ngengap sweep grid.toml --out sweeps/first --slurm --partition short --time 30 --throttle 50"
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		switch stray := slices.IndexFunc(names[1:], cmd.Flags().Changed); {
		case !*asked && stray >= 0:
			return fault.Inputf("--%s needs --slurm", names[1+stray])
		case *asked && len(args) == 0:
			return fault.Inputf("FILE.toml is missing; the form is 'gengap sweep FILE.toml --out DIR --slurm'")
		case *asked && cmd.Flags().Changed(jobsFlag.Name):
			return fault.Inputf("--jobs is for this machine; with --slurm, --throttle limits the tasks that run at once")
		}
		_, err := slurmOptions(slurm.Options{}, given)
		return err
	}
	submit := func(ctx context.Context, plan *sweep.Plan, dryRun bool) (bool, error) {
		switch {
		case !*asked:
			return false, nil
		case dryRun:
			return true, a.previewSlurm(ctx, plan, given)
		}
		return true, a.submitSlurm(ctx, plan, given, *wait)
	}
	return submit, []*cobra.Command{a.slurm()}
}

// slurmOptions applies flags on top of earlier options. An empty flag drops its option.
func slurmOptions(o slurm.Options, given settings.Values) (slurm.Options, error) {
	texts := map[string]*string{"partition": &o.Partition, "account": &o.Account, "time": &o.Time, "mem": &o.Memory, "gpus": &o.GPUs}
	counts := map[string]*int{"cpus": &o.CPUs, "throttle": &o.Throttle, "runs-per-task": &o.RunsPerTask}
	for _, f := range slurmFlags {
		switch v, ok := given[f.Name]; {
		case !ok:
		case f.Repeatable:
			o.Other = slices.DeleteFunc(slices.Clone(v.Texts), func(text string) bool { return text == "" })
		case texts[f.Name] != nil:
			*texts[f.Name] = v.Texts[0]
		case v.Texts[0] == "":
			*counts[f.Name] = 0
		default:
			if err := settings.Count(counts[f.Name], v.Texts[0]); err != nil {
				return o, fault.Inputf("--%s %s: %w", f.Name, v.Texts[0], err)
			}
		}
	}
	return o, o.Check()
}

// submission prepares a submission, as far as that needs no call to Slurm.
func (a *app) submission(plan *sweep.Plan, given settings.Values) (s slurm.Submission, err error) {
	if s.Folder, err = slurm.FolderOf(string(plan.Folder)); err != nil {
		return s, err
	}
	earlier, err := s.Folder.Options()
	if err != nil {
		return s, err
	}
	if s.Options, err = slurmOptions(earlier, given); err != nil {
		return s, err
	}
	if anew, _ := slurmOptions(slurm.Options{}, given); anew.String() != s.Options.String() {
		a.note("With those of the last submission, the options are: " + s.Options.String())
	}
	note, err := s.Options.CheckGPUs(plan.GPUs())
	if err != nil {
		return s, err
	}
	if note != "" && len(plan.Missing) > 0 {
		a.note(note)
	}
	a.warnOfDisk(plan, cmp.Or(s.Options.Throttle, len(plan.Missing)/max(s.Options.RunsPerTask, 1)))
	for _, task := range plan.Missing {
		s.Missing = append(s.Missing, task.ID)
	}
	s.Worker.Dir, err = os.Getwd()
	return s, err
}

func (a *app) survey(ctx context.Context, s *slurm.Submission) error {
	note, err := s.Survey(ctx)
	if note != "" {
		a.note(note)
	}
	return err
}

func taskCommand(executable string, f slurm.Folder) []string {
	return []string{executable, "slurm", "task", filepath.Dir(string(f))}
}

// A submitted is the JSON of a submission, or of its dry run.
type submitted struct {
	Dir       string        `json:"dir"`
	Runs      int           `json:"runs"`
	Missing   int           `json:"missing"`
	Submitted int           `json:"submitted"` // of the missing runs; the others were queued already
	Arrays    []slurm.Array `json:"arrays"`
	Script    string        `json:"script,omitempty"`
	Notes     []string      `json:"notes"`
}

func newSubmitted(plan *sweep.Plan, arrays []slurm.Array) submitted {
	o := submitted{
		Dir: string(plan.Folder), Runs: plan.Runs, Missing: len(plan.Missing),
		Arrays: append([]slurm.Array{}, arrays...), Notes: append([]string{}, plan.Notes...),
	}
	for _, array := range arrays {
		o.Submitted += array.Runs()
	}
	return o
}

func (a *app) previewSlurm(ctx context.Context, plan *sweep.Plan, given settings.Values) error {
	s, err := a.submission(plan, given)
	if err != nil {
		return err
	}
	if err = a.survey(ctx, &s); errors.Is(err, slurm.ErrAbsent) {
		s.Limit, err = slurm.DefaultArrayLimit, nil
		a.note(fmt.Sprintf("This machine has no Slurm, so the queue is taken to be empty, and an array to hold %d tasks.", s.Limit))
	} else if err == nil {
		s.Queue, err = s.Folder.Queue(ctx)
	}
	if err != nil {
		return err
	}
	s.Worker.Command = taskCommand(filepath.Join(filepath.Dir(string(s.Folder)), "bin", "gengap-HASH"), s.Folder)
	arrays, script, err := s.Preview()
	if err != nil {
		return err
	}
	o := newSubmitted(plan, arrays)
	o.Script = script
	if a.json {
		a.printJSON(o)
		return nil
	}
	a.err.paragraph("", fmt.Sprintf("Of %s, %d are done, %d are queued, and %d would be submitted. The missing need up to about %s. Nothing was written to %s.",
		counted(o.Runs, "run"), o.Runs-o.Missing, o.Missing-o.Submitted, o.Submitted, diskText(plan.Disk.Kept), o.Dir))
	a.out.raw(script) // its quoting leaves no control characters
	return nil
}

func (a *app) submitSlurm(ctx context.Context, plan *sweep.Plan, given settings.Values, wait bool) error {
	s, err := a.submission(plan, given)
	if err != nil {
		return err
	}
	if err := a.survey(ctx, &s); err != nil {
		return err
	}
	arrays, err := enqueue(ctx, plan, s)
	o := newSubmitted(plan, arrays)
	folder := clusterSweep{plan.Folder, s.Folder}
	if len(arrays) > 0 && len(arrays[0].Tasks[0]) > max(s.Options.RunsPerTask, 1) {
		note := fmt.Sprintf("The cluster limits how many jobs you may queue, so each task does up to %d runs.", len(arrays[0].Tasks[0]))
		a.note(note)
		o.Notes = append(o.Notes, note)
	}
	switch {
	case err != nil && len(arrays) > 0:
		return fmt.Errorf("%w\nIt took %s before that; submit the rest with: %s", err, counted(o.Submitted, "run"), folder.resubmission())
	case err != nil:
		return err
	case wait:
		showSubmitted(a.err, o)
		return a.slurmWait(ctx, folder)
	case a.json:
		a.printJSON(o)
	default:
		showSubmitted(a.out, o)
	}
	return nil
}

// enqueue reads the queue while holding the sweep's lock, so that two calls cannot both submit a run.
func enqueue(ctx context.Context, plan *sweep.Plan, s slurm.Submission) (arrays []slurm.Array, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	release, err := plan.Begin(self)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()
	kept, err := plan.Folder.Executable()
	if err != nil {
		return nil, err
	}
	if _, err := plan.Folder.Collect(ctx); err != nil {
		return nil, err
	}
	if s.Queue, err = s.Folder.Queue(ctx); err != nil {
		return nil, err
	}
	s.Worker.Command = taskCommand(kept, s.Folder)
	arrays, err = s.Submit(ctx)
	if len(arrays) > 0 {
		err = errors.Join(err, s.Folder.Remember(s.Options))
	}
	return arrays, err
}

func showSubmitted(c *console, o submitted) {
	list := []definition{{"runs", fmt.Sprint(o.Runs)}, {"done", fmt.Sprint(o.Runs - o.Missing)}}
	if o.Missing > o.Submitted {
		list = append(list, definition{"queued already", fmt.Sprint(o.Missing - o.Submitted)})
	}
	var jobs []string
	for _, array := range o.Arrays {
		jobs = append(jobs, array.Job)
	}
	if len(jobs) > 0 {
		list = append(list, definition{"submitted", fmt.Sprintf("%d, as %s: %s", o.Submitted, counted(len(jobs), "job array"), strings.Join(jobs, ", "))})
	}
	c.definitions(list)
	if o.Missing > 0 {
		c.line("Follow it with: gengap slurm status " + shellWord(o.Dir))
	}
}
