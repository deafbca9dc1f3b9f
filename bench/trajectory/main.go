// Command trajectory times both dimensions of a window, in gengap and in PyTorch
// with SciPy, side by side.
//
//	go run ./bench/trajectory -python PATH
//
// Both train FCN-5 on MNIST from the same weights on the same minibatches. They
// take turns at each thread count, and each part is given its best time.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

var (
	parts   = []string{"training and capture", "euclidean distances", "loss distances", "spanning trees"}
	metrics = []measures.Metric{measures.Euclidean, measures.Loss}
)

// An outcome is what one side found in one turn.
type outcome struct {
	Seconds    map[string]map[string]float64 // by part, then by route
	Dimensions map[measures.Metric]struct{ Number, StdErr float64 }
	Early      map[measures.Metric][]float64 // the distances from iterate 0 to the next few
}

const earlyIterates = 5

// A timing is the best time of a part, and how it was reached.
type timing struct {
	seconds float64
	setting string
}

type timings map[string]timing

func (t timings) add(o outcome, threads int) {
	for part, routes := range o.Seconds {
		for route, seconds := range routes {
			if best, ok := t[part]; !ok || seconds < best.seconds {
				t[part] = timing{seconds, fmt.Sprintf("%s, threads: %d", route, threads)}
			}
		}
	}
}

func main() {
	python := flag.String("python", "python3", "a Python that has PyTorch and SciPy")
	rounds := flag.Int("rounds", 1, "how often to time each setting")
	window := flag.Int("window", 1000, "the iterates in the window")
	flag.Parse()
	log.SetFlags(0)
	if err := compare(context.Background(), *python, *window, max(1, *rounds)); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, python string, window, rounds int) error {
	set, err := data.MNIST(ctx)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "gengap-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	w := work{set, window}
	if err := w.writeInputs(ctx, folder); err != nil {
		return err
	}
	var ours, theirs outcome
	ourBest, theirBest := timings{}, timings{}
	for range rounds {
		for threads := 1; threads <= runtime.NumCPU(); threads *= 2 {
			if ours, err = w.inGengap(ctx, threads); err != nil {
				return err
			}
			if theirs, err = w.inPython(ctx, python, folder, threads); err != nil {
				return err
			}
			ourBest.add(ours, threads)
			theirBest.add(theirs, threads)
		}
	}
	printTimes(ourBest, theirBest)
	return checkEqual(ours, theirs)
}

func printTimes(ours, theirs timings) {
	fmt.Printf("%d CPUs, %s kernels\n\n", runtime.NumCPU(), kernel.Active())
	fmt.Println("| part | gengap, s | PyTorch and SciPy, s | ratio |\n|---|---|---|---|")
	var ourSum, theirSum float64
	for _, part := range parts {
		a, b := ours[part], theirs[part]
		fmt.Printf("| %s | %.3g (%s) | %.3g (%s) | %.2f× |\n", part, a.seconds, a.setting, b.seconds, b.setting, b.seconds/a.seconds)
		ourSum, theirSum = ourSum+a.seconds, theirSum+b.seconds
	}
	fmt.Printf("| all | %.3g | %.3g | %.2f× |\n\n", ourSum, theirSum, theirSum/ourSum)
}

// checkEqual compares the first distances closely. The dimensions can agree only
// within their errors: the subsets differ, and rounding parts the two runs.
func checkEqual(ours, theirs outcome) error {
	for _, metric := range metrics {
		a, b := ours.Dimensions[metric], theirs.Dimensions[metric]
		fmt.Printf("ph_dim/%s: %.3f ± %.3f in gengap, %.3f ± %.3f in Python\n", metric, a.Number, a.StdErr, b.Number, b.StdErr)
		if !within(a.Number, b.Number, 4*math.Hypot(a.StdErr, b.StdErr)) {
			return fmt.Errorf("the %s dimensions differ", metric)
		}
		for i, distance := range ours.Early[metric] {
			if want := theirs.Early[metric][i]; !within(distance, want, 1e-4*want) {
				return fmt.Errorf("the %s distance to iterate %d is %g in gengap, and %g in Python", metric, i+1, distance, want)
			}
		}
	}
	return nil
}

func within(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }
