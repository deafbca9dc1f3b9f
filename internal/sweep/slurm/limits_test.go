//go:build unix

package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// mockSlurm puts scripts in the place of Slurm's commands, in an empty working folder. Each queued array is
// a file there, named for its job. A user may queue $MOST tasks, and sbatch picks the last of the clusters offered.
func mockSlurm(t *testing.T, most int) Submission {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("MOST", fmt.Sprint(most))
	const options = `#!/bin/sh
cluster=local
for arg; do case $arg in
	--clusters=*) cluster=${arg##*[=,]} ;; --job-name=*) name=${arg#*=} ;; --array=*) last=${arg##*-} ;;
esac; done
[ "$cluster" != nowhere ] || { echo 'error: No cluster known by database' >&2; exit 1; }
`
	for name, script := range map[string]string{
		"scontrol": "echo 'MaxArraySize = 10'",
		"squeue":   `cat "$cluster".* 2>/dev/null; true`,
		"scancel":  `rm "$cluster.$arg"`,
		"sbatch": `env >environment; echo >>calls; job=$(($(wc -l <calls)))
			[ $(($(cat "$cluster".* 2>/dev/null | wc -l) + last)) -lt "$MOST" ] || { echo 'sbatch: error: AssocMaxSubmitJobLimit' >&2; exit 1; }
			for i in $(seq 0 "$last"); do echo "$name|$job|$i|PENDING|None"; done >"$cluster.$job"; echo "$job;$cluster"`,
	} {
		if err := os.WriteFile(name, []byte(options+script+"\n"), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return Submission{Folder: Folder(filepath.Join(dir, "slurm"))}
}

// submitAll returns the queue after a submission of so many runs.
func submitAll(t *testing.T, s Submission, runs int) (note string, queue []Task, err error) {
	s.Missing = numbered(runs)
	if note, err = s.Survey(t.Context()); err == nil {
		_, err = s.Submit(t.Context())
	}
	queue, unread := s.Folder.Queue(t.Context())
	return note, queue, errors.Join(err, unread)
}

func TestALimitOnJobsGivesEachTaskMoreRuns(t *testing.T) {
	for _, c := range []struct{ runs, most int }{{8, 8}, {9, 8}, {100, 1}, {100, 7}, {100, 10}, {100, 31}, {25, 24}} {
		_, queue, err := submitAll(t, mockSlurm(t, c.most), c.runs)
		var runs []string
		longest := 0
		for _, task := range queue {
			runs, longest = append(runs, task.Runs...), max(longest, len(task.Runs))
		}
		if err != nil || !slices.Equal(slices.Sorted(slices.Values(runs)), slices.Sorted(slices.Values(numbered(c.runs)))) {
			t.Errorf("%v: the queue has %v (%v)", c, runs, err)
		}
		if shortest := (c.runs + c.most - 1) / c.most; longest > 2*shortest || c.runs <= c.most && longest > 1 {
			t.Errorf("%v: a task has %d runs, where %d would do", c, longest, shortest)
		}
	}
	if _, queue, err := submitAll(t, mockSlurm(t, 0), 5); err == nil || len(queue) > 0 || !strings.Contains(err.Error(), "not even one") {
		t.Errorf("a full queue gave %v", err)
	}
}

func TestTheEnvironmentDoesNoHarm(t *testing.T) {
	s := mockSlurm(t, 100)
	harmful := []string{"SBATCH_EXPORT=NONE", "SBATCH_WAIT=1", "SBATCH_ERROR=elsewhere", "SBATCH_CLUSTERS=east,west", "SLURM_CPUS_PER_TASK=64"}
	for _, variable := range append(harmful, "SBATCH_ACCOUNT=mine") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	_, queue, err := submitAll(t, s, 15)
	seen, _ := os.ReadFile("environment")
	if lines := strings.Split(string(seen), "\n"); !slices.Contains(lines, "SBATCH_ACCOUNT=mine") ||
		slices.ContainsFunc(harmful, func(variable string) bool { return slices.Contains(lines, variable) }) {
		t.Error("sbatch saw a harmful variable, or lost the account")
	}
	if err != nil || len(queue) != 15 || queue[0].Cluster != "west" {
		t.Fatalf("the queue is %v (%v)", queue, err)
	}

	t.Setenv("SBATCH_CLUSTERS", "") // as in another shell
	queue, err = s.Folder.Queue(t.Context())
	err = errors.Join(err, Cancel(t.Context(), queue))
	if left, _ := filepath.Glob("west.*"); err != nil || len(queue) != 15 || len(left) > 0 {
		t.Errorf("%d tasks were found, and %v are left (%v)", len(queue), left, err)
	}

	t.Setenv("SBATCH_CLUSTERS", "nowhere")
	if note, queue, err := submitAll(t, s, 3); err != nil || len(queue) != 3 || !strings.Contains(note, "nowhere is ignored") {
		t.Errorf("got %q, %v and %v", note, queue, err)
	}
}

func TestWaitingSparesTheController(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour) // of the test's own clock
		defer cancel()
		calls := 0
		err := poll(ctx, func(context.Context) ([]Task, error) { calls++; return nil, nil }, func([]Task) bool { return false })
		// At 0, 1, 3, 7, 15 and 31 seconds, and then at 63 and each minute after.
		if !errors.Is(err, context.DeadlineExceeded) || calls != 6+59 {
			t.Errorf("an hour took %d calls (%v)", calls, err)
		}
	})
}

func TestAUsersFileIsNotTakenForTheOptions(t *testing.T) {
	for name, content := range map[string]string{optionsFile: `{"partition": "gpu"}`, dueFile: "on Friday"} {
		f := Folder(t.TempDir())
		if err := os.WriteFile(f.path(name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Options(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// A file that no one may execute is refused just as one in a folder that is mounted noexec.
func TestATaskRunsAProgramThatItsFolderForbids(t *testing.T) {
	echo, err := os.ReadFile("/bin/echo")
	if _, absent := os.Stat("/proc/self/fd"); err != nil || absent != nil {
		t.Skip("clusters run Linux")
	}
	program, scratch := filepath.Join(t.TempDir(), "echo"), t.TempDir()
	if err := os.WriteFile(program, echo, 0o666); err != nil {
		t.Fatal(err)
	}
	script := Submission{Worker: Worker{Dir: "/", Command: []string{program, "task of"}}}.script(Array{Tasks: [][]string{{"a", "b"}}})
	got := bash(t, script, "SLURM_ARRAY_TASK_ID=0", "TMPDIR="+scratch)
	if left, _ := os.ReadDir(scratch); got != "task of a b\n" || len(left) > 0 {
		t.Errorf("got %q, and %v is left", got, left)
	}
}
