// Package slurm does a sweep's runs as job arrays. It speaks to Slurm through its
// commands, and keeps what it has submitted in a folder that the nodes share.
package slurm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
)

// Options are what each task asks of the cluster. One that is zero is left to the
// cluster's default.
type Options struct {
	Partition, Account string
	Time, Memory, GPUs string // as sbatch writes them
	CPUs               int
	Throttle           int      // the most tasks that run at once, over all arrays
	RunsPerTask        int      // 0 is 1
	Other              []string // long options of sbatch, with or without their dashes
}

var (
	timeForm   = regexp.MustCompile(`^(\d+-)?\d+(:\d+){0,2}$|^(?i:unlimited|infinite)$`)
	memoryForm = regexp.MustCompile(`^\d+(?i:[KMGT]B?)?$`)
	gpusForm   = regexp.MustCompile(`^([\w.-]+:)?\d+$`)
	optionForm = regexp.MustCompile(`^[a-z][a-z-]+(=|$)`)
)

// reserved are the options of sbatch that would hide tasks or their logs from us,
// each with what to do instead.
var reserved = [][2]string{
	{"array", "--throttle and --runs-per-task shape the arrays"},
	{"job-name", "tasks are found in the queue by their names"},
	{"output", "logs go to the sweep's folder"},
	{"error", "logs go to the sweep's folder"},
	{"clusters", "set SBATCH_CLUSTERS, and the sweep will remember where its tasks are"},
	{"wait", "use --wait"},
	{"test-only", "use --dry-run"},
	{"wrap", "the sweep has its own script"},
	{"quiet", "sbatch has to say which job it made"},
}

// Check refuses what can be seen to be wrong without asking Slurm.
func (o Options) Check() error {
	switch {
	case o.Time != "" && !timeForm.MatchString(o.Time):
		return fault.Inputf("--time %q is not a time such as 90 (minutes), 4:00:00 or 2-12 (days and hours)", o.Time)
	case o.Memory != "" && !memoryForm.MatchString(o.Memory):
		return fault.Inputf("--mem %q is not a size such as 500M or 8G", o.Memory)
	case o.GPUs != "" && !gpusForm.MatchString(o.GPUs):
		return fault.Inputf("--gpus %q is not a count such as 1, or a type and a count such as a100:1", o.GPUs)
	}
	for _, given := range o.Other {
		option := strings.TrimPrefix(given, "--")
		if !optionForm.MatchString(option) {
			return fault.Inputf("--sbatch %q is not one long option of sbatch, such as qos=long or exclusive", given)
		}
		name, _, _ := strings.Cut(option, "=")
		for _, r := range reserved {
			if strings.HasPrefix(r[0], name) { // sbatch accepts abbreviations
				return fault.Inputf("--sbatch cannot set --%s: %s", r[0], r[1])
			}
		}
	}
	return nil
}

// arguments returns the options for sbatch, for a job that begins after some others.
// They are never #SBATCH lines, which have quoting rules of their own and yield to
// the environment.
func (o Options) arguments(after []string) (args []string) {
	add := func(name, value string) {
		if value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	add("partition", o.Partition)
	add("account", o.Account)
	add("time", o.Time)
	add("mem", o.Memory)
	if o.CPUs > 0 {
		add("cpus-per-task", strconv.Itoa(o.CPUs))
	}
	if o.GPUs != "" && o.GPUs != "0" {
		add("gres", "gpu:"+o.GPUs) // unlike --gpus, it works with every select plugin
	}
	var conditions, other []string
	if len(after) > 0 {
		conditions = append(conditions, "afterany:"+strings.Join(after, ":"))
	}
	for _, given := range o.Other {
		option := strings.TrimPrefix(given, "--")
		if name, value, _ := strings.Cut(option, "="); len(name) >= len("dep") && strings.HasPrefix("dependency", name) {
			conditions = append(conditions, value) // a second --dependency would replace the first
		} else {
			other = append(other, "--"+option)
		}
	}
	add("dependency", strings.Join(conditions, ","))
	return slices.Concat(args, other)
}

// String writes them as the flags of 'gengap sweep'.
func (o Options) String() string {
	count := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	flags := [][2]string{
		{"partition", o.Partition}, {"account", o.Account}, {"time", o.Time}, {"mem", o.Memory}, {"cpus", count(o.CPUs)},
		{"gpus", o.GPUs}, {"throttle", count(o.Throttle)}, {"runs-per-task", count(o.RunsPerTask)},
	}
	for _, option := range o.Other {
		flags = append(flags, [2]string{"sbatch", option})
	}
	var texts []string
	for _, f := range flags {
		if f[1] != "" {
			texts = append(texts, "--"+f[0], f[1])
		}
	}
	return words(texts)
}
