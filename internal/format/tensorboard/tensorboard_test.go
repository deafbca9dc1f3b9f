package tensorboard_test

import (
	"context"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/format/tensorboard"
	"github.com/gengap/gengap/internal/report/export"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A board is the points of each tag, in the order in which they were read.
type board map[string][]point

type point struct {
	Step   int
	Scalar float32 `json:"scalars"`
	Text   string
}

// fields parses a protocol buffer whose fields each come once.
func fields(m []byte) map[uint64][]byte {
	all := map[uint64][]byte{}
	for len(m) > 0 {
		key, n := binary.Uvarint(m)
		m = m[n:]
		length, n := binary.Uvarint(m)
		size := map[uint64]int{0: n, 1: 8, 2: int(length), 5: 4}[key&7]
		if key&7 == 2 {
			m = m[n:]
		}
		all[key>>3], m = m[:size], m[size:]
	}
	return all
}

// readPlainly reads a folder's one file that is not empty, without TensorBoard.
func readPlainly(t *testing.T, dir string) board {
	t.Helper()
	files := slices.DeleteFunc(must(os.ReadDir(dir)), func(file os.DirEntry) bool { return must(file.Info()).Size() == 0 })
	if len(files) != 1 {
		t.Fatalf("%s has the files %v", dir, files)
	}
	b := board{}
	for rest := must(os.ReadFile(filepath.Join(dir, files[0].Name()))); len(rest) > 0; {
		size := binary.LittleEndian.Uint64(rest)
		event := fields(rest[12:][:size])
		if rest = rest[16+size:]; event[5] == nil {
			continue
		}
		step, _ := binary.Uvarint(event[2])
		value := fields(fields(event[5])[1])
		p := point{Step: int(step), Text: string(fields(value[8])[8])}
		if value[2] != nil {
			p.Scalar = math.Float32frombits(binary.LittleEndian.Uint32(value[2]))
		}
		b[string(value[1])] = append(b[string(value[1])], p)
	}
	return b
}

// ofMetrics returns what a run's export of metrics should become.
func ofMetrics(t *testing.T, dir string) board {
	path := filepath.Join(t.TempDir(), "metrics.csv")
	must(export.Write(t.Context(), must(gengap.Open(t.Context(), dir)), export.Request{What: "metrics", Path: path}))
	b := board{}
	for _, cells := range must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(path))))).ReadAll())[1:] {
		tag, p := strings.TrimPrefix(cells[1], "'"), point{Step: must(strconv.Atoi(cells[0]))}
		switch x, _ := strconv.ParseFloat(cells[2], 64); {
		case cells[2] == "":
			tag, p.Text = tag+" (undefined)", "    "+cells[5]
		case x == 1e300:
			tag, p.Scalar = tag+" (log10)", 300
		case x == -1e-60:
			tag, p.Scalar = tag+" (log10 of minus)", -60
		default:
			p.Scalar = float32(x)
		}
		b[tag] = append(b[tag], p)
	}
	return b
}

// awkward records what TensorBoard cannot take as it is, and one key twice at an epoch's last step.
var awkward = hooks.Func(hooks.Schedule{Steps: 5, Epochs: 1}, func(_ context.Context, e hooks.Event) error {
	e.Record(
		measures.Value{Key: "huge", Number: 1e300}, measures.Value{Key: "tiny", Number: -1e-60}, measures.Value{Key: "zero"},
		measures.Value{Key: "<script>", Undefined: "a_b & 50% <b>é</b>"}, measures.Value{Key: "=1+1", Number: float64(len(e.Kind()))},
	)
	return nil
})

// runs trains in several ways, and returns what each folder of events should hold.
func runs(t *testing.T) map[string]board {
	want, root := map[string]board{}, t.TempDir()
	config := func(name string) gengap.Config {
		return gengap.Config{
			Data:  must(data.Digits().With(data.Options{TrainRows: 40, TestRows: 20, Validation: 0.02})),
			Model: models.MLP(6), Batch: 8, Steps: 30, Threads: 1, CheckpointEvery: 10, Dir: filepath.Join(root, name),
		}
	}
	note := func(c gengap.Config) {
		want[filepath.Join(c.Dir, tensorboard.Folder)] = ofMetrics(t, c.Dir)
		must(export.Events(t.Context(), c.Dir, c.Dir+" exported"))
		want[c.Dir+" exported"] = ofMetrics(t, c.Dir)
	}

	c := config("best weights")
	res := must(gengap.Train(t.Context(), c, gengap.TensorBoard{}, awkward, hooks.Patience{Key: "train_loss", Checks: 2, Maximise: true}))
	if note(c); res.Step >= res.Steps {
		t.Fatal("the run did not go back to earlier weights")
	}

	c = config("diverged")
	c.Optimizer = optim.SGD{LR: 1e30}
	if _, err := gengap.Train(t.Context(), c, &gengap.TensorBoard{}); !errors.Is(err, gengap.ErrDiverged) {
		t.Fatal(err)
	}
	note(c)

	// The first attempt leaves events beyond its last checkpoint, and half a record, as a kill does.
	c, broken := config("resumed"), true
	hs := []hooks.Hook{gengap.TensorBoard{}, awkward, hooks.Func(hooks.EverySteps(17), func(context.Context, hooks.Event) error {
		if broken {
			return io.ErrUnexpectedEOF
		}
		return nil
	})}
	if _, err := gengap.Train(t.Context(), c, hs...); err == nil || len(readPlainly(t, filepath.Join(c.Dir, tensorboard.Folder))["batch_loss"]) != 17 {
		t.Fatalf("the first attempt ended with %v, or its events not at step 17", err)
	}
	left := must(filepath.Glob(filepath.Join(c.Dir, tensorboard.Folder, "*")))
	must(0, os.Truncate(slices.Max(left), must(os.Stat(slices.Max(left))).Size()-5))
	broken = false
	must(gengap.Train(t.Context(), c, hs...))
	note(c)
	return want
}

func TestEventsHaveTheValuesOfMetrics(t *testing.T) {
	want := runs(t)
	var dirs []string
	for dir := range want {
		if diff := cmp.Diff(want[dir], readPlainly(t, dir)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", dir, diff)
		}
		dirs = append(dirs, dir)
	}
	t.Run("as TensorBoard reads them", func(t *testing.T) {
		python := os.Getenv("GENGAP_TEST_TENSORBOARD")
		if python == "" {
			t.Skip("set GENGAP_TEST_TENSORBOARD to a Python that has TensorBoard")
		}
		read := exec.CommandContext(t.Context(), python, append([]string{"testdata/read.py"}, dirs...)...)
		read.Stderr = t.Output()
		ask, answers := must(read.StdinPipe()), json.NewDecoder(must(read.StdoutPipe()))
		must(0, read.Start())
		for _, when := range []string{"at first", "after the runs went back to step 1"} {
			var got map[string]board
			must(io.WriteString(ask, "\n"))
			must(0, answers.Decode(&got))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", when, diff)
			}
			for _, dir := range dirs {
				must(0, (&tensorboard.Writer{Dir: dir}).Sync(&store.Log{BatchLosses: []float32{7}}))
				want[dir] = board{"batch_loss": {{Step: 1, Scalar: 7}}}
			}
		}
		must(0, errors.Join(ask.Close(), read.Wait()))
	})
}

func TestEventsAreWrittenWhileTheRunGoes(t *testing.T) {
	dir := t.TempDir()
	look := hooks.Func(hooks.EverySteps(1), func(context.Context, hooks.Event) error {
		if len(readPlainly(t, dir)["early"]) != 1 {
			t.Error("the value of step 0 is not there at step 1")
		}
		return nil
	})
	early := hooks.Func(hooks.Schedule{Start: true}, func(_ context.Context, e hooks.Event) error {
		e.Record(measures.Value{Key: "early", Number: 1})
		return nil
	})
	c := gengap.Config{Data: data.Digits(), Model: models.Linear(), Steps: 1}
	must(gengap.Train(t.Context(), c, gengap.TensorBoard{Dir: dir}, early, look))
	if _, err := gengap.Train(t.Context(), c, gengap.TensorBoard{}); !errors.Is(err, gengap.ErrInput) {
		t.Errorf("with no folder at all, got %v", err)
	}
}

func TestAWriterAppendsAndLeavesOtherFilesAlone(t *testing.T) {
	w, names := tensorboard.Writer{Dir: t.TempDir()}, map[string]bool{}
	foreign := filepath.Join(w.Dir, "events.out.tfevents.1700000000.host")
	must(0, os.WriteFile(foreign, []byte("theirs"), 0o666))
	log := new(store.Log)
	for step := 1; step <= 3; step++ {
		log.BatchLosses = append(log.BatchLosses, 0.5)
		log.Add(step, "", measures.Value{Key: "k", Number: 2})
		must(0, w.Sync(log))
		names[must(filepath.Glob(filepath.Join(w.Dir, "*.gengap")))[0]] = true
	}
	if content := must(os.ReadFile(foreign)); string(content) != "theirs" {
		t.Errorf("another program's file now holds %q", content)
	}
	must(0, os.Remove(foreign))
	if len(names) != 1 || len(readPlainly(t, w.Dir)["k"]) != 3 {
		t.Errorf("three steps went to the files %v", names)
	}
	must(0, (&tensorboard.Writer{Dir: w.Dir}).Sync(new(store.Log)))
	if must(0, w.Sync(log)); len(readPlainly(t, w.Dir)["batch_loss"]) != 3 {
		t.Error("the values did not come back after an export to the same folder")
	}
}

func BenchmarkAMillionSteps(b *testing.B) {
	log, dir := &store.Log{BatchLosses: make([]float32, 1e6)}, b.TempDir()
	for b.Loop() {
		must(0, (&tensorboard.Writer{Dir: dir}).Sync(log))
	}
}
