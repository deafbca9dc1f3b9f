package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/network"
)

// A Check is the result of running one op on both the GPU and the CPU.
type Check struct {
	Op string `json:"op"`
	// Difference is the largest |GPU − CPU|/(|CPU| + the mean of |CPU|). It is 1 at most.
	Difference float64 `json:"difference"`
	CPU        float64 `json:"cpu_seconds"`
	GPU        float64 `json:"gpu_seconds"`
}

// Tolerance is the largest Difference that rounding explains.
const Tolerance = 2e-5

// Passed reports whether the two agree.
func (c Check) Passed() bool { return c.Difference <= Tolerance }

// A trial is some work to compare. prepare sets it up on a device, and result is read after the first
// run.
type trial struct {
	name    string
	prepare func(ctx context.Context, device network.Device) (run func() error, result func() [][]float64, err error)
}

// compare runs every op on a device and on the CPU. It fails if any differ.
func compare(ctx context.Context, device backend.Accelerator, threads int) ([]Check, error) {
	host := cpu.New[float32](threads)
	defer host.Close()
	checks, wrong := []Check{}, []string{}
	for _, t := range trials(threads) {
		want, onCPU, err := t.on(ctx, host)
		got, onGPU, err2 := t.on(ctx, device)
		if err = cmp.Or(ctx.Err(), err, err2, device.Err()); err != nil {
			return checks, fmt.Errorf("%s: %w", t.name, err)
		}
		check := Check{Op: t.name, CPU: onCPU.Seconds(), GPU: onGPU.Seconds()}
		for i := range want {
			check.Difference = max(check.Difference, difference(got[i], want[i]))
		}
		checks = append(checks, check)
		if !check.Passed() {
			wrong = append(wrong, t.name)
		}
	}
	if len(wrong) > 0 {
		return checks, fmt.Errorf("it differs from the CPU in %s; do not trust --device cuda here", strings.Join(wrong, "; "))
	}
	return checks, nil
}

// on returns the trial's result on a device, and the shortest time of its runs within 5 ms.
func (t trial) on(ctx context.Context, device network.Device) ([][]float64, time.Duration, error) {
	run, result, err := t.prepare(ctx, device)
	if err == nil {
		err = run()
	}
	if err != nil {
		return nil, 0, err
	}
	values, times := result(), []time.Duration{}
	for begun := time.Now(); err == nil && (len(times) == 0 || time.Since(begun) < 5*time.Millisecond); {
		start := time.Now()
		err = run()
		times = append(times, time.Since(start))
	}
	return values, slices.Min(times), err
}

// difference returns a Check's Difference. It is 1 where a NaN or an infinity is not matched.
func difference(got, want []float64) (largest float64) {
	mean := 0.0
	for _, x := range want {
		mean += math.Abs(x) / float64(len(want))
	}
	for i := range want {
		if got[i] == want[i] {
			continue
		}
		d := math.Abs(got[i]-want[i]) / (math.Abs(want[i]) + mean)
		if !(d < 1) {
			return 1
		}
		largest = max(largest, d)
	}
	return largest
}
