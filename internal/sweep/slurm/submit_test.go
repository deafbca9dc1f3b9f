package slurm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gengap/gengap/internal/fault"
)

func numbered(n int) (runs []string) {
	for i := range n {
		runs = append(runs, "r"+strconv.Itoa(i))
	}
	return runs
}

func TestEachMissingRunIsInTheQueueOnce(t *testing.T) {
	random, folder := rand.New(rand.NewPCG(3, 4)), Folder(t.TempDir())
	for range 200 {
		s := Submission{Folder: folder, Limit: 1 + random.IntN(6), Missing: numbered(random.IntN(40))}
		s.Options.RunsPerTask = 1 + random.IntN(4)
		var want, got []string
		for _, run := range s.Missing {
			if random.IntN(3) == 0 {
				s.Queue = append(s.Queue, Task{Runs: []string{"finished", run}})
			} else {
				want = append(want, run)
			}
		}
		arrays, err := s.arrays()
		for _, a := range arrays {
			if len(a.Tasks) > s.Limit || slices.ContainsFunc(a.Tasks, func(runs []string) bool { return len(runs) > s.Options.RunsPerTask }) {
				t.Fatalf("%+v gives %+v", s, a)
			}
			got = append(got, slices.Concat(a.Tasks...)...)
		}
		room := s.Limit * s.Options.RunsPerTask
		if err != nil || !slices.Equal(got, want) || len(arrays) != (len(want)+room-1)/room {
			t.Fatalf("%+v gives %+v, %v", s, arrays, err)
		}
	}
}

func TestThePreview(t *testing.T) {
	s := Submission{
		Folder: "/no such/5%", Worker: Worker{Dir: "/home", Command: []string{"/bin/worker", "it's"}},
		Limit: 3, Missing: numbered(5), Queue: []Task{{Job: "7", Runs: []string{"r1"}}, {Job: "7"}},
		Options: Options{
			Partition: "gpu", Account: "lab", Time: "1-12", Memory: "8G", CPUs: 4, GPUs: "a100:1", Throttle: 2,
			Other: []string{"--exclusive", "comment=a b", "depend=afterok:5"},
		},
	}
	_, got, err := s.Preview()
	const same = ` '--output=/no such/5%%/NAME_%a.log' --open-mode=append --requeue --signal=B:USR1@30 --nodes=1 --ntasks=1` +
		` --partition=gpu --account=lab --time=1-12 --mem=8G --cpus-per-task=4 --gres=gpu:a100:1 `
	start := "cd /home || exit\n" + fmt.Sprintf(runCopy, "/bin/worker", `'it'\''s'`)
	want := `sbatch --parsable --job-name=NAME --array=0-2%2` + same + `--dependency=afterany:7,afterok:5 --exclusive '--comment=a b' <<'END'
#!/bin/bash
case $SLURM_ARRAY_TASK_ID in
0) set -- r0 ;;
1) set -- r2 ;;
2) set -- r3 ;;
esac
` + start + `exec /bin/worker 'it'\''s' "$@"
END
sbatch --parsable --job-name=NAME --array=0-0%1` + same + `--dependency=afterany:7:JOB1,afterok:5 --exclusive '--comment=a b' <<'END'
#!/bin/bash
case $SLURM_ARRAY_TASK_ID in
0) set -- r4 ;;
esac
` + start + `exec /bin/worker 'it'\''s' "$@"
END
`
	if got = regexp.MustCompile(`gengap-\d+-\w{8}`).ReplaceAllString(got, "NAME"); got != want || err != nil {
		t.Errorf("got %v and\n%s", err, got)
	}
	s.Options = Options{}
	if _, got, _ := s.Preview(); strings.Count(got, "--ntasks=1 <<") != 2 {
		t.Errorf("without options, got\n%s", got)
	}
}

func TestOptionsAreChecked(t *testing.T) {
	other := func(option string) Options { return Options{Other: []string{option}} }
	for _, o := range []Options{
		{}, {Time: "90", Memory: "0", GPUs: "1"}, {Time: "2-1:30:00", Memory: "16gb", GPUs: "1g.5gb:2"}, {Time: "UNLIMITED"},
		other("wait-all-nodes=1"), other("--exclusive"), other("comment=" + awkward),
	} {
		if err := o.Check(); err != nil {
			t.Errorf("%+v: %v", o, err)
		}
	}
	for part, o := range map[string]Options{
		`--time "2h"`: {Time: "2h"}, `--mem "1.5G"`: {Memory: "1.5G"}, `--gpus "a100"`: {GPUs: "a100"},
		`"-p gpu" is not one long`: other("-p gpu"), `"--qos long" is not`: other("--qos long"), `"" is not`: other(""),
		"cannot set --array": other("--arr=1-9"), "cannot set --job-name": other("job-name=x"), "use --wait": other("wait"),
	} {
		if err := o.Check(); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), part) {
			t.Errorf("%+v: got %v, want %q", o, err, part)
		}
	}
}

func TestReadingSlurmsReplies(t *testing.T) {
	for config, want := range map[string]int{
		"MaxArraySize            = 1001\nSchedulerParameters     = (null)\n":         1001,
		"MaxArraySize = 100001\nSchedulerParameters = defer,max_array_tasks=50,bf\n": 50,
		"MaxArraySize = 4\nSchedulerParameters = max_array_tasks=50\n":               4,
		"MaxArraySize = 0\n": 0, "": 0,
	} {
		if got, err := parseArrayLimit(config); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v", config, got, err)
		}
	}
	for reply, want := range map[string]string{"12\n": "12", "12;east\n": "12", "40 hours are left\n12\n": "12", "": "", "no\n": ""} {
		if got, _, err := parseJob(reply); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", reply, got, err)
		}
	}
}

func TestReadingTheQueue(t *testing.T) {
	f := Folder(t.TempDir())
	err := errors.Join(
		f.record(Array{Name: "gengap-1", Tasks: [][]string{{"a"}, {"b", "c"}, {"d"}}}), f.record(Array{Name: "gengap-2", Tasks: [][]string{{"c"}, {"b"}}}),
		os.WriteFile(f.path("gengap-1_1.log"), nil, 0o666), os.WriteFile(f.path("gengap-2_0.log"), nil, 0o666),
	)
	if err != nil {
		t.Fatal(err)
	}
	got, err := f.parseQueue("CLUSTER: east\ngengap-1|8|2|PENDING|ReqNodeNotAvail, Reserved|x\ngengap-1|8|1|COMPLETING|None\n")
	want := []Task{{Job: "8", Index: 2, Waiting: true, Reason: "ReqNodeNotAvail, Reserved|x", Runs: []string{"d"}}, {Job: "8", Index: 1, Runs: []string{"b", "c"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, line := range []string{"gengap-1|8|3|RUNNING|None", "gengap-1|8|N/A|RUNNING|None", "gengap-1|8", "gengap-3|8|0|RUNNING|None"} {
		if _, err := f.parseQueue(line); err == nil {
			t.Errorf("%q is taken", line)
		}
	}
	if logs, err := f.Logs(); err != nil || !reflect.DeepEqual(logs, map[string]string{"b": f.path("gengap-1_1.log"), "c": f.path("gengap-2_0.log")}) {
		t.Errorf("got the logs %v, %v", logs, err)
	}
}

func TestLastWords(t *testing.T) {
	log := Folder(t.TempDir()).path("log")
	for content, want := range map[string]string{"": "", "a\n b \n\n": "b", "a\npanic: why\n\ngoroutine 1\n": "panic: why"} {
		if err := os.WriteFile(log, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := LastWords(log); got != want {
			t.Errorf("%q gives %q", content, got)
		}
	}
}

func TestNoRefreshIsLost(t *testing.T) {
	f := Folder(t.TempDir())
	var tasks sync.WaitGroup
	var ended, collected atomic.Int32
	for range 8 {
		tasks.Go(func() {
			mine := ended.Add(1)
			err := f.Refresh(t.Context(), func() error {
				seen := ended.Load()
				time.Sleep(time.Millisecond)
				collected.Store(seen)
				return nil
			})
			if err != nil || collected.Load() < mine {
				t.Errorf("task %d has left results that know of %d, and %v", mine, collected.Load(), err)
			}
		})
	}
	tasks.Wait()
}
