// Command hessian times the top Hessian eigenvalue of a trained FCN-5 on MNIST, in
// gengap and by Lanczos in PyTorch, on the same weights and rows and to the same residual.
//
//	go run ./bench/hessian -python PATH
//
// The two take turns for some rounds, at each thread count and each of PyTorch's batch
// sizes. Each is then given its best median. The eigenvalues must agree.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
)

//go:embed torch_hessian.py
var script string

const (
	tolerance = 1e-3 // of the residual, as in the measure
	agreement = 1e-4 // of the eigenvalues
)

type trial struct {
	Setting      string
	Seconds, Top float64
	Products     float64 // one on a part of the rows counts as that part
}

// A counting view adds up the Hessian's products, and keeps the first vector.
type counting struct {
	measures.View
	rows     int
	products float64
	first    []float32
}

func (c *counting) Hessian(ctx context.Context, rows measures.Rows) (measures.Operator, error) {
	product, err := c.View.Hessian(ctx, rows)
	return func(ctx context.Context, dst, x []float32) error {
		if c.first == nil {
			c.first = slices.Clone(x)
		}
		c.products += float64(rows.Len()) / float64(c.rows)
		return product(ctx, dst, x)
	}, err
}

type options struct {
	python         string
	rounds, epochs int
	rows           measures.Count
}

func main() {
	var o options
	flag.StringVar(&o.python, "python", "python3", "a Python that has PyTorch")
	flag.IntVar(&o.rounds, "rounds", 3, "how often to time each setting")
	flag.IntVar(&o.epochs, "epochs", 5, "how long to train the network")
	flag.TextVar(&o.rows, "rows", measures.DefaultRows, "how many rows the loss is over, or all")
	flag.Parse()
	log.SetFlags(0)
	if min(o.rounds, o.epochs) < 1 {
		log.Fatal("rounds and epochs must be at least 1")
	}
	if err := o.compare(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (o options) compare(ctx context.Context) (err error) {
	c := gengap.Config{Model: models.FCN5(), Epochs: o.epochs}
	if c.Data, err = data.Load(ctx, "mnist", data.Options{}); err != nil {
		return err
	}
	trained, err := gengap.Train(ctx, c)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "hessian")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := trained.Inspect(func(v measures.View) error { return o.writeProblem(ctx, v, dir) }); err != nil {
		return err
	}
	var ours, theirs []trial
	for range o.rounds {
		for threads := 1; threads <= runtime.NumCPU(); threads *= 2 {
			one, err := o.timeOurs(ctx, trained, threads)
			others, err2 := o.timeTheirs(ctx, dir, threads)
			if err := errors.Join(err, err2); err != nil {
				return err
			}
			for _, other := range others {
				if !(math.Abs(other.Top/one.Top-1) <= agreement) {
					return fmt.Errorf("PyTorch (%s) gives %v, and gengap %v", other.Setting, other.Top, one.Top)
				}
			}
			ours, theirs = append(ours, one), append(theirs, others...)
		}
	}
	fmt.Printf("%d CPUs, %s kernels; FCN-5 on MNIST at %.1f%% test error; %d rows\n\n",
		runtime.NumCPU(), kernel.Active(), 100*trained.Value("test_error").Number, o.rows.Of(c.Data.Train().Len()))
	fmt.Println("| method | seconds | best setting | products | eigenvalue | over gengap's time |\n|---|---|---|---|---|---|")
	for i, t := range []trial{bestMedian(ours), bestMedian(theirs)} {
		fmt.Printf("| %s | %.3g | %s | %.1f | %.6g | %.2f× |\n",
			[]string{"gengap", "PyTorch"}[i], t.Seconds, t.Setting, t.Products, t.Top, t.Seconds/bestMedian(ours).Seconds)
	}
	return nil
}

// writeProblem gives PyTorch the weights, the rows and gengap's first vector.
func (o options) writeProblem(ctx context.Context, v measures.View, dir string) error {
	rows, features := v.Sample(o.rows), v.Setup().Data.Features()
	inputs, labels := make([]float32, rows.Len()*features), make([]int, rows.Len())
	for i := range labels {
		rows.Input(i, inputs[i*features:][:features])
		labels[i] = rows.From.Label(rows.At(i))
	}
	var shapes [][]int
	for _, t := range v.Weights() {
		shapes = append(shapes, t.Value.Shape())
	}
	counted := &counting{View: v, rows: rows.Len()}
	if _, _, err := flatness.HessianTop(ctx, counted, rows, tolerance); err != nil {
		return err
	}
	problem, err := json.Marshal(map[string]any{"labels": labels, "shapes": shapes, "tolerance": tolerance})
	for name, content := range map[string][]byte{
		"problem.json": problem, "inputs": npy.Bytes(inputs), "theta": npy.Bytes(measures.Flatten(v.Weights())), "start": npy.Bytes(counted.first),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	return err
}

// timeOurs includes opening the device, compiling, and reading the rows.
func (o options) timeOurs(ctx context.Context, trained *gengap.Result, threads int) (trial, error) {
	trained.Config.Threads = threads
	t, began := trial{Setting: fmt.Sprint("threads: ", threads)}, time.Now()
	err := trained.Inspect(func(v measures.View) (err error) {
		rows := v.Sample(o.rows)
		counted := &counting{View: v, rows: rows.Len()}
		t.Top, _, err = flatness.HessianTop(ctx, counted, rows, tolerance)
		t.Products = counted.products
		return err
	})
	t.Seconds = time.Since(began).Seconds()
	return t, err
}

func (o options) timeTheirs(ctx context.Context, dir string, threads int) (trials []trial, err error) {
	peer := exec.CommandContext(ctx, o.python, "-c", script, dir, fmt.Sprint(threads))
	peer.Stderr = os.Stderr
	text, err := peer.Output()
	if err != nil {
		return nil, fmt.Errorf("running PyTorch with %s: %w", o.python, err)
	}
	err = json.Unmarshal(text, &trials)
	return trials, err
}

// bestMedian returns the median trial of the setting for which that is the fastest.
func bestMedian(trials []trial) trial {
	faster := func(a, b trial) int { return cmp.Compare(a.Seconds, b.Seconds) }
	bySetting := map[string][]trial{}
	for _, t := range slices.SortedFunc(slices.Values(trials), faster) {
		bySetting[t.Setting] = append(bySetting[t.Setting], t)
	}
	var medians []trial
	for _, sorted := range bySetting {
		medians = append(medians, sorted[len(sorted)/2])
	}
	return slices.MinFunc(medians, faster)
}
