// Command tangent times the tangent sensitivity of a trained FCN-5 on MNIST, in
// gengap and in PyTorch, on the same weights and rows.
//
//	go run ./bench/tangent -python PATH
//
// The two take turns for some rounds, at each thread count and each of PyTorch's
// settings. Each is then given its best median. Every result is checked.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/models"
)

// A contender is one method, with the milliseconds for a row in each round, by setting.
type contender struct {
	times map[string][]float64
	worst float64 // the largest relative difference from gengap's norms
}

func (c *contender) record(setting string, ms float64) {
	if c.times == nil {
		c.times = map[string][]float64{}
	}
	c.times[setting] = append(c.times[setting], ms)
}

// fastest returns the setting with the least median.
func (c *contender) fastest() (setting string, ms float64) {
	median := func(name string) float64 { return slices.Sorted(slices.Values(c.times[name]))[len(c.times[name])/2] }
	setting = slices.MinFunc(slices.Sorted(maps.Keys(c.times)), func(a, b string) int { return cmp.Compare(median(a), median(b)) })
	return setting, median(setting)
}

type options struct {
	python               string
	rounds, rows, epochs int
}

func main() {
	var o options
	flag.StringVar(&o.python, "python", "python3", "a Python that has PyTorch")
	flag.IntVar(&o.rounds, "rounds", 3, "how often to time each setting")
	flag.IntVar(&o.rows, "rows", 2000, "how many rows gengap and the closed forms take")
	flag.IntVar(&o.epochs, "epochs", 5, "how long to train the network")
	flag.Parse()
	log.SetFlags(0)
	if min(o.rounds, o.rows, o.epochs) < 1 {
		log.Fatal("rounds, rows and epochs must be at least 1")
	}
	if err := run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) (err error) {
	set, err := data.Load(ctx, "mnist", data.Options{})
	if err != nil {
		return err
	}
	trained, err := gengap.Train(ctx, gengap.Config{Data: set, Model: models.FCN5(), Epochs: o.epochs})
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tangent")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	p := &peer{python: o.python, results: map[string]*contender{}}
	if err := trained.Inspect(func(v measures.View) error { return p.prepare(ctx, v, dir, o.rows) }); err != nil {
		return err
	}
	var ours contender
	for range o.rounds {
		for threads := 1; threads <= runtime.NumCPU(); threads *= 2 {
			ms, err := timeMeasure(ctx, trained, threads, p.want.Summed)
			if err != nil {
				return err
			}
			ours.record(fmt.Sprint("threads: ", threads), ms)
			if err := p.time(ctx, threads); err != nil {
				return err
			}
		}
	}
	fmt.Printf("%d CPUs, %s kernels; FCN-5 on MNIST at %.1f%% test error; %d rows\n\n",
		runtime.NumCPU(), kernel.Active(), 100*trained.Value("test_error").Number, len(p.want.Summed))
	printTable(&ours, p.results)
	return nil
}

// timeMeasure returns the milliseconds for a row of the whole measure, which includes
// reading the weights and the rows. Its headline must be the mean of the norms.
func timeMeasure(ctx context.Context, trained *gengap.Result, threads int, norms []float64) (float64, error) {
	trained.Config.Threads = threads
	start := time.Now()
	values, err := trained.Measure(ctx, tangent.Sensitivity{Rows: measures.Count(len(norms))})
	elapsed := time.Since(start)
	if err == nil && values[0].Number != stat.Mean(norms, nil) {
		err = fmt.Errorf("the measure gives %v, which is not the mean of the rows' norms", values[0].Number)
	}
	return 1000 * elapsed.Seconds() / float64(len(norms)), err
}

func printTable(ours *contender, theirs map[string]*contender) {
	setting, ourTime := ours.fastest()
	fmt.Println("| method | ms a row | best setting | over gengap's time | largest relative difference |\n|---|---|---|---|---|")
	fmt.Printf("| gengap, float64 | %.3g | %s | | |\n", ourTime, setting)
	for _, method := range slices.Sorted(maps.Keys(theirs)) {
		setting, ms := theirs[method].fastest()
		fmt.Printf("| PyTorch, float32: %s | %.3g | %s | %.1f× | %.0e |\n", method, ms, setting, ms/ourTime, theirs[method].worst)
	}
}
