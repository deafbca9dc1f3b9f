package main

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
)

// threadCounts returns those to try: the powers of two, and the number of CPUs. A GPU needs one.
func threadCounts() (counts []int) {
	if *onGPU {
		return []int{1}
	}
	for n := 1; n < runtime.NumCPU(); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, runtime.NumCPU())
}

// nearBest is how much slower than the fastest a trial may be and still go on, since a short trial is noisy.
const nearBest = 1.25

// contenders returns the orders whose trials were near the best, among the compiled ones or among the others.
func contenders(trials map[order]float64) (orders []order) {
	isCompiled := func(o order) bool { return strings.Contains(o.Setting, "compiled") }
	for o, ms := range trials {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(trials)), func(other order) bool {
			return isCompiled(other) == isCompiled(o) && nearBest*trials[other] < ms
		}) {
			orders = append(orders, o)
		}
	}
	slices.SortFunc(orders, func(a, b order) int { return strings.Compare(a.String(), b.String()) })
	return orders
}

func (o order) String() string {
	return strings.TrimSpace(fmt.Sprintf("threads: %d %s", o.Threads, o.Setting))
}

// compare also returns the operations in the work's matrix products, as PyTorch counts them.
func compare(ctx context.Context, w work, peers string) (ours, theirs timings, flop float64, err error) {
	set, err := data.Load(ctx, w.data, data.Options{})
	if err != nil {
		return nil, nil, 0, err
	}
	torch, err := startPeer(ctx, w, set, peers)
	if err != nil {
		return nil, nil, 0, err
	}
	defer torch.stop()

	ourTrials, theirTrials, short := map[order]float64{}, map[order]float64{}, w
	short.repeats = max(4, w.repeats/16*4) // a multiple of 4, as work.time needs
	for _, threads := range threadCounts() {
		turn, err := torch.turn(order{Threads: threads, Repeats: max(2, w.repeats/4)})
		if err != nil {
			return nil, nil, 0, err
		}
		flop = turn.Flop
		for setting, ms := range turn.Milliseconds {
			theirTrials[order{threads, w.repeats, setting}] = ms
		}
		if ourTrials[order{Threads: threads}], err = short.time(ctx, set, threads); err != nil {
			return nil, nil, 0, err
		}
	}

	ours, theirs = timings{}, timings{}
	for range max(1, *rounds) {
		for _, o := range contenders(theirTrials) {
			turn, err := torch.turn(o)
			if err != nil {
				return nil, nil, 0, err
			}
			theirs[o.String()] = append(theirs[o.String()], turn.Milliseconds[o.Setting])
		}
		for _, o := range contenders(ourTrials) {
			ms, err := w.time(ctx, set, o.Threads)
			if err != nil {
				return nil, nil, 0, err
			}
			ours[o.String()] = append(ours[o.String()], ms)
		}
	}
	return ours, theirs, flop, nil
}
