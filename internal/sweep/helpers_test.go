package sweep

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

// workerMode makes the test binary a worker.
const workerMode = "GENGAP_TEST_WORKER"

func TestMain(m *testing.M) {
	if os.Getenv(workerMode) == "" {
		testutil.Main(m)
		return
	}
	w := &Worker{Folder: Folder(os.Args[2]), Program: program(), Threads: 1}
	if w.Serve(context.Background(), os.Stdin, os.Stdout) != nil {
		os.Exit(1)
	}
}

// calls gives how often it has been taken in its run, or goes wrong at one batch size.
type calls struct {
	Batch  int
	Act    string
	Offset float64
}

var onCall = func(step int) {}

func (calls) Name() string { return "calls" }

func (c calls) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	if onCall(v.Step()); c.Batch == v.Setup().Optimizer.Batch {
		switch c.Act {
		case "exit":
			fmt.Print("last words")
			os.Exit(3)
		case "undefined":
			return nil, measures.Undefined("no, \"never\"")
		}
		return nil, errors.New("=it broke")
	}
	var n float64
	if err := v.LoadState(&n); err != nil {
		return nil, err
	}
	return []measures.Value{{Key: "calls", Number: n + 1 + c.Offset}}, v.SaveState(n + 1)
}

func program() (p Program) {
	if err := p.Extras.AddMeasure(calls{}, ""); err != nil {
		panic(err)
	}
	return p
}

const small = "train-rows = 64\ntest-rows = 64\nmodel = 'mlp:8'\nsteps = 12\neval-every = 'end'\n"

func parse(t *testing.T, text string) *settings.Sweep {
	t.Helper()
	s, err := settings.ParseSweep("f", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func plan(t *testing.T, f Folder, text string) *Plan {
	t.Helper()
	p, err := Prepare(t.Context(), parse(t, small+text), f, program())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// do runs a plan, which must have the needs given, as in "train train measure".
func do(t *testing.T, p *Plan, needs string) *Table {
	t.Helper()
	var got []string
	for _, task := range p.Missing {
		got = append(got, string(task.Need))
	}
	if strings.Join(got, " ") != needs {
		t.Errorf("the needs are %q, want %q", got, needs)
	}
	table, err := p.Run(t.Context(), Local{Jobs: 2, Program: program()})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// columns reads results.csv without its times. A column's cells are joined by semicolons.
func columns(t *testing.T, f Folder) map[string]string {
	t.Helper()
	content, err := os.ReadFile(f.Results())
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]string{"header": strings.Join(records[0], ";")}
	for i, name := range records[0] {
		var cells []string
		for _, record := range records[1:] {
			cells = append(cells, record[i])
		}
		byName[name] = strings.Join(cells, ";")
	}
	delete(byName, "seconds")
	return byName
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
