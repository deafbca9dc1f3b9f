package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gengap/gengap/bench/internal/process"
	"github.com/gengap/gengap/internal/settings"
)

// asGengap is the first argument with which this program acts as the gengap command.
const asGengap = "gengap"

// A run is what one process took, from its start to its end, and what it printed.
type run struct {
	seconds, peak float64
	importing     float64 // the seconds until Python had imported PyTorch

	Values   map[string]float64
	Imported float64  // in seconds since 1970
	Best     []string // the arguments that PyTorch's trial chose
}

// launch runs a process that prints JSON. Its peak is at least that of this process, which Linux hands
// down. So whole runs are compared before this process loads any data.
func launch(ctx context.Context, program string, args ...string) (r run, err error) {
	command := exec.CommandContext(ctx, program, args...)
	var complaints strings.Builder
	command.Stderr = &complaints
	start := time.Now()
	output, err := command.Output()
	if err != nil {
		return r, fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}
	r.seconds, r.peak = time.Since(start).Seconds(), process.PeakMemory(command.ProcessState)
	err = json.Unmarshal(output, &r)
	r.importing = r.Imported - float64(start.UnixMilli())/1000
	return r, err
}

// printRuns compares whole runs by the same settings: those of -recipe, and a short run of ResNet-20.
func printRuns(ctx context.Context, wanted *regexp.Regexp, peers string) error {
	ready, err := settings.Ready.Text(*recipe)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(peers, *recipe+".toml"), []byte(ready), 0o600); err != nil {
		return err
	}
	names := slices.DeleteFunc([]string{*recipe, "resnet20"}, func(name string) bool { return !wanted.MatchString("a run of " + name) })
	for i, name := range names {
		if i == 0 {
			fmt.Println("| work | program | seconds | ratio | peak memory, MB | test accuracy |\n|---|---|---|---|---|---|")
			defer fmt.Println()
		}
		if err := compareRuns(ctx, name, peers); err != nil {
			return fmt.Errorf("a run of %s: %w", name, err)
		}
	}
	return nil
}

// compareRuns takes turns, with a new seed in each, between gengap without measures, PyTorch, and gengap with the default preset.
func compareRuns(ctx context.Context, name, peers string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	shared := append([]string{"--config=" + filepath.Join(peers, name+".toml")}, strings.Fields(*with)...)
	if *onGPU {
		shared = append(shared, "--device=cuda")
	}
	ours := func(preset string, seed int) (run, error) {
		out := filepath.Join(peers, fmt.Sprint(name, preset, seed))
		return launch(ctx, self, append([]string{asGengap, "train", "--json", "--measure=" + preset, "--out=" + out, fmt.Sprint("--seed=", seed)}, shared...)...)
	}
	theirs := func(args ...string) (run, error) {
		script := []string{filepath.Join(peers, "run.py"), "--folder=" + filepath.Join(dataFolder(), "cifar-10-batches-bin")}
		return launch(ctx, *python, slices.Concat(script, shared, args)...)
	}
	// This downloads the data if need be. With the trial, it leaves both sides' files in the system's cache.
	if _, err := launch(ctx, self, asGengap, "data", "cifar10", "--json"); err != nil {
		return err
	}
	tried := []string{"--trial"}
	for _, threads := range threadCounts() {
		tried = append(tried, fmt.Sprint(threads))
	}
	trial, err := theirs(tried...)
	if err != nil {
		return err
	}
	sides := []struct {
		name string
		take func(seed int) (run, error)
		runs []run
	}{
		{name: "gengap", take: func(seed int) (run, error) { return ours("none", seed) }},
		{name: "PyTorch, " + strings.Join(trial.Best, " "), take: func(seed int) (run, error) {
			return theirs(append(trial.Best, fmt.Sprint("--seed=", seed))...)
		}},
		{name: "gengap, with the default measures", take: func(seed int) (run, error) { return ours("default", seed) }},
	}
	for seed := range max(1, *turns) {
		for i := range sides {
			r, err := sides[i].take(seed)
			if err != nil {
				return err
			}
			sides[i].runs = append(sides[i].runs, r)
		}
	}
	for _, side := range sides {
		printRun("a run of "+name, side.name, side.runs, medianRun(sides[0].runs).seconds)
	}
	return nil
}

func medianRun(runs []run) run {
	return slices.SortedFunc(slices.Values(runs), func(a, b run) int { return cmp.Compare(a.seconds, b.seconds) })[len(runs)/2]
}

// printRun gives the median time, the highest peak, and each turn's accuracy.
func printRun(title, program string, runs []run, baseline float64) {
	var peak float64
	var accuracies []string
	for _, r := range runs {
		peak = max(peak, r.peak)
		accuracies = append(accuracies, fmt.Sprintf("%.2f%%", 100*(1-r.Values["test_error"])))
	}
	median := medianRun(runs)
	seconds := fmt.Sprintf("%.1f", median.seconds)
	if median.importing > 0 {
		seconds += fmt.Sprintf(", of which %.1f to import", median.importing)
	}
	fmt.Printf("| %s | %s | %s | %.2f× | %.0f | %s |\n", title, program, seconds, median.seconds/baseline, peak/1e6, strings.Join(accuracies, ", "))
}
