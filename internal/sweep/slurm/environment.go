package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// harmful are the variables that sbatch must not see. Those that ask for resources,
// such as SBATCH_ACCOUNT and SBATCH_PARTITION, are the user's or the site's choice, and stay.
var harmful = []string{
	// A task would lose $GENGAP_DATA and the rest of its environment.
	"SBATCH_EXPORT", "SBATCH_GET_USER_ENV", "SLURM_EXPORT_ENV",
	// It would lose its log, or get another input.
	"SBATCH_ERROR", "SBATCH_OUTPUT", "SBATCH_INPUT", "SBATCH_OPEN_MODE",
	// It would not be found in the queue, or not be warned and requeued.
	"SBATCH_JOB_NAME", "SBATCH_ARRAY_INX", "SBATCH_SIGNAL", "SBATCH_NO_REQUEUE",
	// sbatch would not return until the array had ended.
	"SBATCH_WAIT",
	// The cluster is given as an option, and recorded, so that later commands find it.
	"SBATCH_CLUSTERS", "SLURM_CLUSTERS",
	// When a job submits the sweep, a task would mistake that job's values for its own.
	"SLURM_CPUS_PER_TASK", "SLURM_HOSTFILE",
}

// environmentOf returns the variables that one of Slurm's commands is to see.
func environmentOf(command string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		narrows := strings.HasPrefix(name, "SQUEUE_") || strings.HasPrefix(name, "SCANCEL_") // to only some tasks
		return narrows || command == "sbatch" && slices.Contains(harmful, name)
	})
}

// on returns a command's arguments for a cluster, where "" is the local one.
func on(cluster string, args ...string) []string {
	if cluster == "" {
		return args
	}
	return append([]string{"--clusters=" + cluster}, args...)
}

// Survey sets s.Cluster from the environment, and s.Limit from that cluster's configuration. If only SBATCH_CLUSTERS
// names the cluster and it cannot be reached, the local one is used, and note says so.
func (s *Submission) Survey(ctx context.Context) (note string, err error) {
	s.Cluster = os.Getenv("SBATCH_CLUSTERS")
	if s.Cluster != "" {
		if s.Limit, err = arrayLimit(ctx, s.Cluster); err == nil || errors.Is(err, ErrAbsent) || ctx.Err() != nil {
			return "", err
		}
		note = fmt.Sprintf("SBATCH_CLUSTERS=%s is ignored, since that cannot be reached from here (%v).", s.Cluster, err)
	}
	s.Cluster = os.Getenv("SLURM_CLUSTERS")
	s.Limit, err = arrayLimit(ctx, s.Cluster)
	return note, err
}
