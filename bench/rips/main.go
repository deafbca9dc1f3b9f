// Command rips times persistent homology in gengap and in Ripser, side by side.
//
//	go run ./bench/rips -ripser PATH
//
// The points are neurons of a network trained on MNIST, at distance 1 − |Pearson r|.
// Both programs read one file of distances and print H0 and H1, which must
// agree. Each is a child process, timed from start to exit. So is the training, as
// Linux counts a parent's memory in its child's peak.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/gengap/gengap/bench/internal/process"
)

var (
	ripser  = flag.String("ripser", "ripser", "the Ripser program")
	model   = flag.String("model", "mlp", "the network: mlp or cnn")
	neurons = flag.Int("neurons", 3000, "how many neurons to draw")
	write   = flag.String("write", "", "only train, and write the distances to this file")
	solve   = flag.String("solve", "", "only print the diagrams of the distances in this file")
	threads = flag.Int("threads", runtime.NumCPU(), "gengap's threads; it is timed on one as well")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	switch {
	case *write != "":
		return writeNeurons(ctx, *write, *model, *neurons)
	case *solve != "":
		return printDiagrams(ctx, *solve, *threads)
	}
	if _, err := exec.LookPath(*ripser); err != nil {
		return fmt.Errorf("install Ripser, or name it with -ripser: %w", err)
	}
	dir, err := os.MkdirTemp("", "rips")
	if err != nil {
		return err
	}
	return errors.Join(compare(ctx, filepath.Join(dir, "distances")), os.RemoveAll(dir))
}

func compare(ctx context.Context, file string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := launch(ctx, self, "-write", file, "-model", *model, "-neurons", strconv.Itoa(*neurons)); err != nil {
		return err
	}
	theirs, err := launch(ctx, *ripser, "--format", "dipha", "--dim", "1", file)
	if err != nil {
		return err
	}
	want := parseBars(theirs.output)
	fmt.Printf("%d CPUs, %d neurons of the %s, %d bars in H0 and %d in H1\n\n", runtime.NumCPU(), *neurons, *model, len(want[0]), len(want[1]))
	fmt.Println("| program | seconds | CPU seconds | peak memory, MB | speed | memory |\n|---|---|---|---|---|---|")
	theirs.print("Ripser", theirs)
	for _, count := range slices.Compact([]int{1, *threads}) {
		ours, err := launch(ctx, self, "-solve", file, "-threads", strconv.Itoa(count))
		if err != nil {
			return err
		}
		for dimension, got := range parseBars(ours.output) {
			if !slices.Equal(got, want[dimension]) {
				return fmt.Errorf("the diagrams of H%d differ: gengap has %d bars and Ripser %d", dimension, len(got), len(want[dimension]))
			}
		}
		ours.print(fmt.Sprintf("gengap -threads %d", count), theirs)
	}
	fmt.Println("\nEvery bar agrees, to the six digits that Ripser prints.")
	return nil
}

// An outcome is what a child process printed and cost.
type outcome struct {
	output              string
	seconds, cpu, bytes float64
}

func launch(ctx context.Context, program string, args ...string) (outcome, error) {
	var output bytes.Buffer
	child := exec.CommandContext(ctx, program, args...)
	child.Stdout, child.Stderr = &output, os.Stderr
	start := time.Now()
	if err := child.Run(); err != nil {
		return outcome{}, fmt.Errorf("%s: %w", child, err)
	}
	state := child.ProcessState
	return outcome{output.String(), time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), process.PeakMemory(state)}, nil
}

func (o outcome) print(name string, peer outcome) {
	fmt.Printf("| %s | %.3g | %.3g | %.0f | %.1f× | %.2g× |\n", name, o.seconds, o.cpu, o.bytes/1e6, peer.seconds/o.seconds, o.bytes/peer.bytes)
}
