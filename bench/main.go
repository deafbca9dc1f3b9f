// Command bench times training steps, evaluation and start-up in gengap and in PyTorch, side by side.
//
//	go run ./bench -python PATH [-compile] [-cuda]
//
// The two take turns for some rounds, at each thread count and each of PyTorch's
// settings. Each is then given its best median.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gengap/gengap/cuda"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
)

var (
	python   = flag.String("python", "python3", "a Python that has PyTorch")
	rounds   = flag.Int("rounds", 5, "how often to time each setting")
	only     = flag.String("only", "", "time only the rows whose description matches this regular expression")
	verbose  = flag.Bool("v", false, "print every timing to standard error")
	compiled = flag.Bool("compile", false, "also time torch.compile, which needs a C++ compiler")
	onGPU    = flag.Bool("cuda", false, "run both on the first GPU")
	oneStep  = flag.Bool("one-step", false, "only load MNIST and take a step, as the row of start-up does")
)

// timings holds the milliseconds in each round, by setting.
type timings map[string][]float64

// best returns the least median among the settings of torch.compile, or among the others.
func (t timings) best(ofCompile bool) (median float64) {
	for name, times := range t {
		if m := slices.Sorted(slices.Values(times))[len(times)/2]; strings.Contains(name, "compiled") == ofCompile && (median == 0 || m < median) {
			median = m
		}
	}
	return median
}

func (t timings) print(who string) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		log.Printf("  %s, %s: %.3g", who, name, t[name])
	}
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	run := printTable
	if *oneStep {
		run = takeOneStep
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func printTable(ctx context.Context) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	fmt.Printf("%d CPUs, %s kernels\n\n", runtime.NumCPU(), kernel.Active())
	fmt.Println("| work | gengap, ms | PyTorch, ms | ratio | compiled, ms | ratio | gengap's GFLOP/s, as if dense |\n|---|---|---|---|---|---|---|")
	for _, w := range works {
		if !wanted.MatchString(w.String()) {
			continue
		}
		if *onGPU {
			w.device, w.repeats = cuda.Device{}, max(w.repeats, min(20*w.repeats, 800))
		}
		ours, theirs, flop, err := compare(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w, err)
		}
		printRow(w.String(), ours, theirs, flop)
	}
	const startUp = "start-up: a process that loads mnist and takes a step"
	if wanted.MatchString(startUp) && !*onGPU {
		ours, theirs, err := compareStartUp(ctx)
		if err != nil {
			return err
		}
		printRow(startUp, ours, theirs, 0)
	}
	return nil
}

func printRow(title string, ours, theirs timings, flop float64) {
	cell := func(x float64, unit string) string {
		if x == 0 {
			return ""
		}
		return fmt.Sprintf("%.4g%s", x, unit)
	}
	ms := ours.best(false)
	cells := []string{title, cell(ms, "")}
	for _, peer := range []float64{theirs.best(false), theirs.best(true)} {
		cells = append(cells, cell(peer, ""), cell(peer/ms, "×"))
	}
	fmt.Printf("| %s | %s |\n", strings.Join(cells, " | "), cell(flop/ms/1e6, ""))
	if *verbose {
		ours.print("gengap")
		theirs.print("PyTorch")
	}
}

// compare also returns the operations in the work's matrix products, as PyTorch counts them.
func compare(ctx context.Context, w work) (ours, theirs timings, flop float64, err error) {
	set, err := data.Load(ctx, w.data, data.Options{})
	if err != nil {
		return nil, nil, 0, err
	}
	torch, err := startPeer(ctx, w, set)
	if err != nil {
		return nil, nil, 0, err
	}
	defer torch.stop()
	ours, theirs = timings{}, timings{}
	for range max(1, *rounds) {
		for threads := 1; threads <= runtime.NumCPU() && (w.device == nil || threads == 1); threads *= 2 {
			label := fmt.Sprint("threads: ", threads)
			turn, err := torch.turn(threads)
			if err != nil {
				return nil, nil, 0, err
			}
			for name, ms := range turn.Milliseconds {
				theirs[label+", "+name] = append(theirs[label+", "+name], ms)
			}
			ms, err := w.time(ctx, set, threads)
			if err != nil {
				return nil, nil, 0, err
			}
			ours[label], flop = append(ours[label], ms), turn.Flop
		}
	}
	return ours, theirs, flop, nil
}
