package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

const (
	rate     = 0.05
	batch    = 32
	lossRows = 2000
	draws    = 5
)

// A work is a run whose window holds every iterate, the first included.
type work struct {
	set    *data.Set
	window int
}

func (w work) config(threads int) gengap.Config {
	return gengap.Config{
		Data: w.set, Model: models.FCN5(), Optimizer: optim.SGD{LR: rate}, Batch: batch, Steps: w.window - 1,
		Evaluate: hooks.AtEnd(), Threads: threads,
	}
}

func (w work) inGengap(ctx context.Context, threads int) (outcome, error) {
	o := outcome{
		Seconds:    map[string]map[string]float64{},
		Dimensions: map[measures.Metric]struct{ Number, StdErr float64 }{},
		Early:      map[measures.Metric][]float64{},
	}
	start := time.Now()
	lap := func(part string) {
		o.Seconds[part], start = map[string]float64{"Train": time.Since(start).Seconds()}, time.Now()
	}
	timed := errors.New("timed") // ends the run without evaluating it
	last := hooks.EverySteps(w.window - 1)
	_, err := gengap.Train(ctx, w.config(threads), hooks.Func(last, func(ctx context.Context, e hooks.Event) error {
		lap(parts[0])
		for i, metric := range metrics {
			distances, err := e.Distances(ctx, measures.Window{Size: w.window, Metric: metric, Rows: lossRows})
			if err != nil {
				return err
			}
			lap(parts[1+i])
			for j := range min(earlyIterates, w.window-1) {
				o.Early[metric] = append(o.Early[metric], distances.At(0, j+1))
			}
		}
		for _, metric := range metrics {
			value, err := e.Value(ctx, "ph_dim/"+string(metric))
			if err != nil {
				return err
			}
			o.Dimensions[metric] = struct{ Number, StdErr float64 }{value.Number, value.StdErr}
		}
		lap(parts[3])
		return timed
	}), hooks.Measure(hooks.AtEnd(),
		trajectory.PHDim{Window: w.window, Draws: draws},
		trajectory.PHDim{Window: w.window, Draws: draws, Metric: measures.Loss, Rows: lossRows},
	))
	if !errors.Is(err, timed) {
		return o, fmt.Errorf("the run ended before it was timed: %w", err)
	}
	return o, nil
}

// writeInputs writes what Python needs to repeat the run, as little-endian
// float32: the first weights, every minibatch, and the rows behind the losses.
func (w work) writeInputs(ctx context.Context, folder string) error {
	files := map[string][]float32{}
	add := func(name string, rows measures.Rows) {
		x := make([]float32, w.set.Features())
		for i := range rows.Len() {
			rows.From.Input(rows.At(i), x)
			files[name+"_x"] = append(files[name+"_x"], x...)
			files[name+"_y"] = append(files[name+"_y"], float32(rows.From.Label(rows.At(i))))
		}
	}
	_, err := gengap.Train(ctx, w.config(0), hooks.Func(hooks.EverySteps(1), func(_ context.Context, e hooks.Event) error {
		if add("batches", e.Batch().Rows()); e.Step() == 1 {
			add("sample", e.Sample(lossRows))
			for _, t := range e.Initial().Weights() {
				files["weights"] = append(files["weights"], t.Floats()...)
			}
		}
		return nil
	}))
	for name, numbers := range files {
		raw, failure := binary.Append(nil, binary.LittleEndian, numbers)
		err = errors.Join(err, failure, os.WriteFile(filepath.Join(folder, name), raw, 0o600))
	}
	return err
}

//go:embed peer.py
var peer string

func (w work) inPython(ctx context.Context, python, folder string, threads int) (o outcome, err error) {
	command := exec.CommandContext(ctx, python, "-c", peer, folder,
		fmt.Sprint("--rate=", rate), fmt.Sprint("--batch=", batch), fmt.Sprint("--draws=", draws), fmt.Sprint("--early=", earlyIterates))
	command.Env, command.Stderr = os.Environ(), os.Stderr
	for _, library := range []string{"OMP", "MKL", "OPENBLAS"} {
		command.Env = append(command.Env, fmt.Sprintf("%s_NUM_THREADS=%d", library, threads))
	}
	output, err := command.Output()
	if err != nil {
		return o, fmt.Errorf("running PyTorch with %s: %w", python, err)
	}
	err = json.Unmarshal(output, &o)
	return o, err
}
