package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
)

// ErrAbsent is matched by the error for a machine that lacks one of Slurm's commands.
var ErrAbsent = errors.New("this machine has no Slurm")

// call runs one of Slurm's commands, and returns its standard output.
func call(ctx context.Context, input, name string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = environmentOf(name)
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.String(), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", fault.Inputf("%w: %s is not on the PATH; use a cluster's login node, or --jobs N in place of --slurm", ErrAbsent, name)
	case ctx.Err() != nil:
		return "", ctx.Err()
	default:
		return "", refusal{name, cmp.Or(complaint(name, stderr.String()), err.Error())}
	}
}

// A refusal is the failure of one of Slurm's commands, with what that printed.
type refusal struct{ command, complaint string }

func (r refusal) Error() string { return r.command + " failed: " + r.complaint }

// complaint puts a command's standard error on one line, without its prefixes.
func complaint(name, stderr string) string {
	var parts []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(line), name+": "), "error: ")
		if line != "" && !slices.Contains(parts, line) {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, "; ")
}

// DefaultArrayLimit is the most tasks in an array on a cluster that sets no limit: Slurm's default MaxArraySize.
const DefaultArrayLimit = 1001

// arrayLimit asks a cluster how many tasks an array may have. Of several, it asks the first, as scontrol takes only one.
func arrayLimit(ctx context.Context, clusters string) (int, error) {
	first, _, _ := strings.Cut(clusters, ",")
	if first == "all" {
		first = ""
	}
	config, err := call(ctx, "", "scontrol", on(first, "show", "config")...)
	if err != nil {
		return 0, err
	}
	return parseArrayLimit(config)
}

var (
	maxArraySize  = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d{1,9})\s*$`)
	maxArrayTasks = regexp.MustCompile(`(?mi)^SchedulerParameters\s*=.*\bmax_array_tasks=(\d{1,9})\b`)
)

func parseArrayLimit(config string) (int, error) {
	size := maxArraySize.FindStringSubmatch(config)
	if size == nil {
		return 0, errors.New("'scontrol show config' gives no MaxArraySize")
	}
	limit, _ := strconv.Atoi(size[1]) // at most nine digits
	if tasks := maxArrayTasks.FindStringSubmatch(config); tasks != nil {
		lower, _ := strconv.Atoi(tasks[1])
		limit = min(limit, lower)
	}
	if limit == 0 {
		return 0, errors.New("this cluster allows no job arrays; run the sweep with --jobs N inside one job")
	}
	return limit, nil
}

// Sites' filters may print lines of their own around the job's id.
var jobLine = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?\s*$`)

// parseJob also returns the job's cluster, if sbatch was asked for one.
func parseJob(reply string) (job, cluster string, err error) {
	lines := jobLine.FindAllStringSubmatch(reply, -1)
	if lines == nil {
		return "", "", fmt.Errorf("sbatch gave no job's id, but %.200q", reply)
	}
	return lines[len(lines)-1][1], lines[len(lines)-1][2], nil
}
