// Own-optimizer writes two optimisers in plain Go, and sweeps them beside ready ones. Lion has state of its
// own, and adaptive SAM takes a second gradient in each step. The test puts both through optimtest.Check.
//
// To have them in the command instead, give them to cli.Main, as in cli.Optimizer("lion", Lion{…}).
//
//	go run ./examples/own-optimizer
package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/optim"
	"github.com/gengap/gengap/study"
)

func main() { lesson.Main(run) }

// own gives each optimiser a name, and the defaults of its options.
var own = map[string]optim.Optimizer{
	"lion": Lion{LR: 1e-4, Beta1: 0.9, Beta2: 0.99},
	"asam": ASAM{LR: 0.05, Momentum: 0.9, Rho: 0.5, Eta: 0.01},
}

// runs is the part of the sweep's file that does not depend on the example's flags.
const runs = `
model = "mlp:64"
schedule = "cosine"
measure = ["hessian:rows=200"]
runs = [
  { optim = "sgd", lr = 0.05, momentum = 0.9 },
  { optim = "asam" },
  { optim = "asam:rho=2" },
  { optim = "adam", lr = 0.01 },
  { optim = "lion", lr = 0.002 },
]
`

var (
	names = []string{"sgd", "asam", "asam:rho=2", "adam", "lion"}
	keys  = []string{"train_loss", "test_error", "hessian/top"}
)

// sweep trains every run in a temporary folder, and reads its table.
func sweep(ctx context.Context, l *lesson.Lesson) (*study.Table, error) {
	set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 2000, 300)})
	if err != nil {
		return nil, err
	}
	file := fmt.Sprintf("data = %q\ntrain-rows = %d\nepochs = %d\nseeds = %d\n",
		cmp.Or(l.Source, "digits"), set.Train().Len(), lesson.Size(l, 30, 10), l.Seeds)
	if l.Target != "" {
		file += fmt.Sprintf("target = %q\n", l.Target)
	}
	dir, err := os.MkdirTemp("", "own-optimizer")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if _, err := (study.Sweep{TOML: file + runs, Dir: dir, Optimizers: own}).Run(ctx); err != nil {
		return nil, err
	}
	return study.Read(dir, study.Columns{})
}

// run returns the readings, with the index into names as their X.
func run(ctx context.Context, l *lesson.Lesson) (lesson.Readings, error) {
	table, err := sweep(ctx, l)
	if err != nil {
		return nil, err
	}
	r := lesson.Readings{}
	for _, row := range table.Runs {
		for _, key := range keys {
			value, defined := row.Values[key]
			if !defined {
				value = math.NaN()
			}
			r.Add(key, float64(slices.Index(names, row.Settings["optim"])), value)
		}
	}
	l.Tabulate("optimiser", names, r, keys...)
	top, wrong := r["hessian/top"].Y, r["test_error"].Y
	l.Claim("adaptive SAM finds flatter minima than SGD", "the top eigenvalue, sgd minus asam", lesson.Minus(top[0], top[1]))
	l.Claim("adaptive SAM generalizes better than SGD", "the test error, sgd minus asam", lesson.Minus(wrong[0], wrong[1]))

	f := figure.Figure{
		Name: "own-optimizer", Caption: "The test error against the Hessian's top eigenvalue, with a point for each run.",
		X: figure.Axis{Label: "top eigenvalue", Log: true}, Y: figure.Axis{Label: "test error", Percent: true},
	}
	for i, name := range names {
		f.Marks = append(f.Marks, figure.Points{Style: figure.Style{Label: name, Color: figure.Color(i)}, X: top[i], Y: wrong[i]})
	}
	return r, l.Draw(f)
}
