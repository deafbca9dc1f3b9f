// This is a researcher's own program, which the tests build as a module of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gengap/gengap/cli"
	"github.com/gengap/gengap/measures"
)

// Mass is the sum of the parameters' sizes.
type Mass struct{}

func (Mass) Name() string { return "mass" }

func (Mass) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	sum := 0.0
	for _, tensor := range v.Weights() {
		for _, w := range tensor.Floats() {
			sum += math.Abs(float64(w))
		}
	}
	return []measures.Value{{Key: "mass", Number: sum}}, nil
}

// Gate lets a test catch a run under way. It adds each step to $GATE/steps. Unless its
// task has been requeued, it slows the run while $GATE/slow exists, and holds it while $GATE/shut does.
type Gate struct{}

func (Gate) Name() string { return "gate" }

func (Gate) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	values, dir := []measures.Value{{Key: "gate", Number: float64(v.Step())}}, os.Getenv("GATE")
	if dir == "" || os.Getenv("SLURM_JOB_ID") == "" {
		return values, nil
	}
	file, err := os.OpenFile(filepath.Join(dir, "steps"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintln(file, v.Step())
	is := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil && os.Getenv("SLURM_RESTART_COUNT") == ""
	}
	if is("slow") {
		time.Sleep(100 * time.Millisecond)
	}
	for is("shut") && err == nil {
		time.Sleep(10 * time.Millisecond)
		err = ctx.Err()
	}
	return values, errors.Join(err, file.Close())
}

// Crash ends the process at one batch size.
type Crash struct{ Batch int }

func (Crash) Name() string { return "crash" }

func (c Crash) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	if v.Setup().Optimizer.Batch == c.Batch {
		fmt.Println("last words")
		os.Exit(3)
	}
	return []measures.Value{{Key: "crash"}}, nil
}

func main() {
	cli.Main(cli.Measure(Mass{}, "the sum of the parameters' sizes"), cli.Measure(Gate{}, "the step"), cli.Measure(Crash{}, "zero"))
}
