package cli

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gengap/gengap/study"
)

// A lab is a working folder on the cluster, and a program from another module.
type lab struct {
	*testing.T
	program string
}

func execute(t *testing.T, name string, args ...string) reply {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return reply{strings.Join(cmd.Args, " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// buildOutside builds testdata/slurm as a module that requires this one, from the modules at hand.
func buildOutside(t *testing.T) string {
	const ours = "github.com/gengap/gengap"
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	module := strings.Replace(contentOf(t, "../go.mod"), "module "+ours, "module example.org/lab", 1)
	write(t, filepath.Join(dir, "go.mod"), module+"require "+ours+" v0.0.0\nreplace "+ours+" => "+strconv.Quote(root)+"\n")
	write(t, filepath.Join(dir, "go.sum"), contentOf(t, "../go.sum"))
	write(t, filepath.Join(dir, "main.go"), contentOf(t, "testdata/slurm/main.go"))
	t.Setenv("GOPROXY", "off")
	execute(t, "go", "build", "-C", dir, "-o", "lab", ".").must(t, 0)
	return filepath.Join(dir, "lab")
}

// do runs the program, and wants a status.
func (l lab) do(status int, line string, more ...string) reply {
	l.Helper()
	return execute(l.T, l.program, append(strings.Fields(line), more...)...).must(l.T, status)
}

// wantAsLocal sweeps grid.toml on this machine too, and compares all but the times.
func (l lab) wantAsLocal(status int, dir string) {
	l.Helper()
	local := filepath.Join(l.TempDir(), "local")
	l.do(status, "sweep grid.toml --out", local)
	var tables [][][]string
	for _, dir := range []string{dir, local} {
		rows, err := csv.NewReader(strings.NewReader(contentOf(l.T, filepath.Join(dir, "results.csv")))).ReadAll()
		if err != nil {
			l.Fatal(err)
		}
		times := slices.Index(rows[0], "seconds")
		for _, row := range rows {
			row[times] = ""
		}
		tables = append(tables, rows)
	}
	if !reflect.DeepEqual(tables[0], tables[1]) {
		l.Errorf("through Slurm:\n%q\non this machine:\n%q", tables[0], tables[1])
	}
}

func (l lab) await(what string, happened func() bool) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("waited in vain for %s", what)
		}
	}
}

// steps returns those that have passed the gate.
func (l lab) steps() []string {
	content, _ := os.ReadFile("steps")
	return strings.Fields(string(content))
}

func (l lab) remove(path string) {
	if err := os.Remove(path); err != nil {
		l.Fatal(err)
	}
}

// wantCounts checks the states that have any runs.
func (l lab) wantCounts(r reply, want map[string]int) clusterStatus {
	l.Helper()
	st := decode[clusterStatus](l.T, r)
	for _, state := range clusterStates {
		if st.Counts[state] != want[state] {
			l.Fatalf("%s: got %+v, want %v", r.call, st, want)
		}
	}
	return st
}

func TestCluster(t *testing.T) {
	if os.Getenv("GENGAP_TEST_SLURM") == "" {
		t.Skip("it needs the Slurm cluster that .ci/slurm starts")
	}
	program := buildOutside(t)
	for name, test := range map[string]func(lab){
		"a grid is as on one machine":     lab.sweepAGrid,
		"a warning requeues":              func(l lab) { l.interrupt(l.warn) },
		"pre-emption requeues":            func(l lab) { l.interrupt(l.preempt) },
		"a crash is a failed row":         lab.crash,
		"cancel and resubmit":             lab.cancelAndResubmit,
		"a task that stops leaves a lack": lab.stopInAMeasure,
		"a site's variables do no harm":   lab.submitUnderVariables,
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			here, _ := os.Getwd()
			t.Setenv("GATE", here)
			test(lab{t, program})
		})
	}
}

const (
	oneSeed      = "[grid]\nseed = [0]\n"
	smallNetwork = "model = \"mlp:16\"\ntrain-rows = 200\nlabel-noise = 0.2\n"
	gatedRun     = smallNetwork + "steps = 600\noptim = \"adam\"\nmeasure = [\"gate@1\", \"mass\", \"ph_dim:window=300\"]\n"
)

func (l lab) sweepAGrid() {
	const dir = "it's \"a\" $HOME `id` 100% %j\n#SBATCH --hold"
	write(l.T, "grid.toml", smallNetwork+"measure = [\"mass\"]\n[grid]\nlr = [0.1, 0.3, 1e30]\nsteps = [50, 200, 800]\nseed = [0, 1]\n")
	r := l.do(statusFailed, "sweep grid.toml --slurm --partition nowhere --out", dir)
	r.wantFailure(l.T, statusFailed, "sbatch failed: invalid partition specified: nowhere")

	o := decode[submitted](l.T, l.do(statusDone, "sweep grid.toml --json --slurm --runs-per-task 2 --throttle 3 --cpus 1 --mem 1G --time 10 --out", dir))
	if o.Submitted != 18 || len(o.Arrays) != 3 {
		l.Errorf("got %+v", o)
	}
	l.await("an empty queue", func() bool { return execute(l.T, "squeue", "--noheader").stdout == "" })
	l.wantAsLocal(statusFailed, dir) // so the tasks wrote results.csv themselves
	l.wantCounts(l.do(statusFailed, "slurm wait --json", dir), map[string]int{finishedState: 12, divergedState: 6})
	if o := decode[submitted](l.T, l.do(statusDone, "sweep --slurm --json", dir)); o.Missing != 0 || len(o.Arrays) != 0 {
		l.Errorf("with nothing missing, got %+v", o)
	}

	analysis := decode[study.Analysis](l.T, l.do(statusDone, "analyze --json", dir))
	if mass := analysis.Measures["mass"]; !slices.Contains(analysis.Ranking, "mass") || mass.Runs != 12 || mass.Kendall == nil || !(*mass.Kendall > 0) {
		l.Errorf("weights and gap both grow as noisy labels are learnt, but the ranking is %q, with %+v", analysis.Ranking, mass)
	}
}

// crash has one task do three runs, of which the second ends its process.
func (l lab) crash() {
	const runs = smallNetwork + "steps = 10\ngrid.batch = [4, 8, 16]\n"
	write(l.T, "grid.toml", runs+"measure = 'crash:batch=8'\n")
	r := l.do(statusFailed, "sweep grid.toml --out s --slurm --runs-per-task 3 --wait")
	wantText(l.T, r.stdout, "2 finished, 1 failed", "batch=8: its worker ended (exit status 3): last words")
	l.wantAsLocal(statusFailed, "s")
	write(l.T, "grid.toml", runs+"measure = 'none'\n")
	l.do(statusDone, "sweep grid.toml --out s --slurm --wait")
}

func (l lab) warn(job string) { execute(l.T, "scancel", "--batch", "--signal=USR1", job).must(l.T, 0) }

func (l lab) preempt(string) {
	execute(l.T, "sbatch", "--partition=urgent", "--cpus-per-task=4", "--output=/dev/null", "--wrap=true").must(l.T, 0)
}

// submitGated returns the job of a sweep's first array, once some steps have been taken.
func (l lab) submitGated(line string, steps int) string {
	l.Helper()
	o := decode[submitted](l.T, l.do(statusDone, "sweep grid.toml --out s --slurm --json "+line))
	l.await("the run to get under way", func() bool { return len(l.steps()) >= steps })
	return o.Arrays[0].Job
}

// wantEachStep checks that no run went back, as it would without a checkpoint at the step where it stopped.
func (l lab) wantEachStep(runs int) {
	l.Helper()
	times := map[string]int{}
	for _, step := range l.steps() {
		times[step]++
	}
	for step := 1; step <= 600; step++ {
		if n := times[strconv.Itoa(step)]; n != runs {
			l.Fatalf("step %d was taken %d times in %d runs", step, n, runs)
		}
	}
}

func (l lab) interrupt(signal func(job string)) {
	write(l.T, "grid.toml", gatedRun+oneSeed)
	write(l.T, "slow", "")
	job := l.submitGated("", 5)
	signal(job)
	l.wantCounts(l.do(statusDone, "slurm wait --json s"), map[string]int{finishedState: 1})
	wantText(l.T, execute(l.T, "scontrol", "show", "job", job).stdout, "JobState=COMPLETED", "Restarts=1")
	l.wantEachStep(1)
	l.wantAsLocal(statusDone, "s")
}

func (l lab) cancelAndResubmit() {
	write(l.T, "grid.toml", gatedRun+"[grid]\nseed = [0, 1, 2, 3, 4]\n")
	write(l.T, "slow", "")
	job := l.submitGated("--throttle 1", 5)
	l.wantCounts(l.do(statusDone, "slurm status --json s"), map[string]int{runningState: 1, waitingState: 4})
	execute(l.T, "scancel", job+"_2").must(l.T, 0)
	write(l.T, "grid.toml", gatedRun+"[grid]\nseed = [0, 1, 2, 3, 4, 5]\n")
	r := l.do(statusDone, "sweep grid.toml --out s --slurm --time 10")
	wantText(l.T, r.stdout, "queued already 4 submitted 2,")
	wantText(l.T, r.stderr, "the options are: --time 10 --throttle 1")

	r = l.do(statusDone, "slurm cancel s")
	wantText(l.T, r.stderr+r.stdout, "cancelled 6 tasks", "runs 6 missing", "Stopped seed=0:", "gengap sweep s --slurm")
	l.remove("slow")
	l.wantCounts(l.do(statusDone, "sweep s --slurm --wait --json --throttle="), map[string]int{finishedState: 6})
	l.wantEachStep(6)
	l.wantAsLocal(statusDone, "s")
}

// stopInAMeasure adds a measure to a finished run, whose row says "finished" whatever becomes of the task.
func (l lab) stopInAMeasure() {
	write(l.T, "grid.toml", smallNetwork+"steps = 10\nmeasure = [\"mass\"]\n"+oneSeed)
	l.do(statusDone, "sweep grid.toml --out s")
	write(l.T, "grid.toml", smallNetwork+"steps = 10\nmeasure = [\"mass\", \"gate\"]\n"+oneSeed)
	write(l.T, "shut", "")
	l.warn(l.submitGated("", 1))
	wantText(l.T, l.do(statusFailed, "slurm wait s").stdout, "runs 1 missing", "it may need a longer --time")

	execute(l.T, "scancel", "--batch", "--signal=KILL", l.submitGated("", 2)).must(l.T, 0)
	l.wantCounts(l.do(statusFailed, "slurm wait --json s"), map[string]int{missingState: 1})
	l.remove("shut")
	l.do(statusDone, "sweep s --slurm --wait")
	l.wantAsLocal(statusDone, "s")
}

// submitUnderVariables has a run wait at the gate, which it finds only by $GATE. The submission must return meanwhile.
func (l lab) submitUnderVariables() {
	for name, value := range map[string]string{
		"SBATCH_EXPORT": "NONE", "SBATCH_WAIT": "1", "SBATCH_ERROR": "elsewhere", "SBATCH_CLUSTERS": "gengap-test",
	} {
		l.Setenv(name, value)
	}
	write(l.T, "grid.toml", smallNetwork+"steps = 10\nmeasure = ['gate']\n"+oneSeed)
	write(l.T, "shut", "")
	l.submitGated("", 1)
	l.wantCounts(l.do(statusDone, "slurm status --json s"), map[string]int{runningState: 1})
	l.remove("shut")
	l.wantCounts(l.do(statusDone, "slurm wait --json s"), map[string]int{finishedState: 1})
	wantNoFolder(l.T, "elsewhere")
}
