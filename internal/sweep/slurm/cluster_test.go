package slurm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// onCluster prepares a submission whose worker is a shell command, in a folder of some name.
func onCluster(t *testing.T, name, command string) Submission {
	t.Helper()
	if os.Getenv("GENGAP_TEST_SLURM") == "" {
		t.Skip("it needs the Slurm cluster that .ci/slurm starts")
	}
	dir := filepath.Join(t.TempDir(), name)
	folder, err := FolderOf(dir)
	if err == nil {
		err = os.MkdirAll(string(folder), 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	limit, err := arrayLimit(t.Context(), "")
	if limit != 4 {
		t.Fatalf("got the limit %d, %v", limit, err)
	}
	return Submission{Folder: folder, Limit: limit, Worker: Worker{Dir: dir, Command: []string{"bash", "-c", command, "worker"}}}
}

func TestClusterKeepsTheThrottleOverArraysAndSubmissions(t *testing.T) {
	s := onCluster(t, "sweep", `echo "+$1" >>events; until [[ -e go ]]; do sleep 0.1; done; sleep 0.5; echo - >>events`)
	s.Options.Throttle = 2
	t.Setenv("SQUEUE_STATES", "FAILED")
	for _, step := range []struct{ runs, arrays int }{{6, 2}, {6, 0}, {8, 1}} {
		var err error
		if s.Queue, err = s.Folder.Queue(t.Context()); err != nil {
			t.Fatal(err)
		}
		s.Missing = numbered(step.runs)
		if arrays, err := s.Submit(t.Context()); err != nil || len(arrays) != step.arrays {
			t.Fatalf("%d runs give %+v, %v", step.runs, arrays, err)
		}
	}
	err := s.Folder.Wait(t.Context(), func([]Task) {
		if events, _ := os.ReadFile(filepath.Join(s.Worker.Dir, "events")); strings.Count(string(events), "+") >= 2 {
			if err := os.WriteFile(filepath.Join(s.Worker.Dir, "go"), nil, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	events, _ := os.ReadFile(filepath.Join(s.Worker.Dir, "events"))
	var begun []string
	running, most := 0, 0
	for event := range strings.FieldsSeq(string(events)) {
		if run, ok := strings.CutPrefix(event, "+"); ok {
			begun, running = append(begun, run), running+1
		} else {
			running--
		}
		most = max(most, running)
	}
	if slices.Sort(begun); most != 2 || !slices.Equal(begun, numbered(8)) {
		t.Errorf("got the events %q", events)
	}
}

func TestClusterLeavesAPathAsItIs(t *testing.T) {
	for _, name := range []string{awkward, strings.ReplaceAll(awkward, `\`, "%% %3a")} {
		s := onCluster(t, name, `echo "$1 in $PWD" >&2`)
		s.Missing = numbered(2)
		if _, err := s.Submit(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := s.Folder.Wait(t.Context(), func([]Task) {}); err != nil {
			t.Fatal(err)
		}
		logs, err := s.Folder.Logs()
		if log, _ := os.ReadFile(logs["r1"]); string(log) != "r1 in "+s.Worker.Dir+"\n" {
			t.Errorf("got the log %q among %q, %v", log, logs, err)
		}
	}
}

func TestClusterTakesTheOptions(t *testing.T) {
	s := onCluster(t, "sweep", "true")
	s.Missing = numbered(1)
	s.Options = Options{Partition: "closed", Account: "lab", Time: "1-2", Memory: "300M", CPUs: 3, Other: []string{`comment=50% of "$x"`}}
	arrays, err := s.Submit(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := call(t.Context(), "", "squeue", "--noheader", "--format=%P %a %l %m %c %k", "--jobs="+arrays[0].Job)
	if want := `closed lab 1-02:00:00 300M 3 50% of "$x"` + "\n"; got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if err := Cancel(t.Context(), []Task{{Job: arrays[0].Job}}); err != nil {
		t.Error(err)
	}
	for part, o := range map[string]Options{
		"invalid partition specified: nowhere": {Partition: "nowhere"}, "Invalid generic resource": {GPUs: "1"},
		"Memory specification": {Memory: "9T"}, "unrecognized option '--nothing'": {Other: []string{"nothing"}},
	} {
		s.Options = o
		if arrays, err := s.Submit(t.Context()); len(arrays) > 0 || err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%+v gives %v, %v", o, arrays, err)
		}
	}
	if queue, err := s.Folder.Queue(t.Context()); len(queue) > 0 || err != nil {
		t.Errorf("the queue is left with %+v, %v", queue, err)
	}
}
