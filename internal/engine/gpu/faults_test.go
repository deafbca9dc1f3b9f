//go:build !windows

package gpu_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/cuda"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/doctor"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

func TestAnUnusableGPUIsRefusedWithTheRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		numbers map[string]int64
		index   int
		want    []string
	}{
		"no device":    {map[string]int64{"devices": 0}, 0, []string{"no NVIDIA GPU", "CUDA_VISIBLE_DEVICES"}},
		"no such one":  {nil, 2, []string{"no GPU 2", "sees 2"}},
		"old driver":   {map[string]int64{"version": 11080}, 0, []string{"CUDA 11.8", "update NVIDIA's driver"}},
		"full":         {map[string]int64{"memory": 1e6}, 0, []string{"out of memory", "33.6 MB", "other programs"}},
		"no toolkit":   {nil, 0, []string{"libnvrtc.so.13", nvidia.PathVariable}},
		"a newer CUDA": {map[string]int64{"version": 12040}, 0, []string{"libnvrtc.so.12"}},
	} {
		t.Run(name, func(t *testing.T) {
			if useStandIn(t, c.numbers); strings.HasPrefix(c.want[0], "libnvrtc") {
				t.Setenv(nvidia.PathVariable, scratch)
			}
			run := config(models.MLP(4))
			run.Device, run.Dir = cuda.Device{Index: c.index}, filepath.Join(t.TempDir(), "run")
			res, err := gengap.Train(t.Context(), run)
			if _, made := os.Stat(run.Dir); res != nil || made == nil || !errors.Is(err, gengap.ErrInput) {
				t.Errorf("the run was not refused before it began: %v", err)
			}
			says(t, err, c.want...)
			if c.index > 0 {
				return
			}
			if report, err := doctor.Examine(t.Context(), 1); (name == "no device") != (report.NoGPU != "") || (name == "no device") != (err == nil) {
				t.Errorf("doctor says %q, with the error %v", report.NoGPU, err)
			}
		})
	}
}

func TestDevicesAreListedAndTF32IsOffUnlessAsked(t *testing.T) {
	useStandIn(t, nil)
	if got := must(cuda.Devices()); !slices.Equal(got, []cuda.Device{{}, {Index: 1}}) {
		t.Errorf("the devices are %v", got)
	}
	for name, device := range map[string]cuda.Device{"cuda": {}, "cuda:1": {Index: 1}, "cuda:tf32": {TF32: true}, "cuda:1,tf32": {Index: 1, TF32: true}} {
		must(device.Open(1)).Close()
		if on := standIn.get("tf32") == 1; on != device.TF32 || device.String() != name {
			t.Errorf("%s is called %v, and TF32 is %v", name, device, on)
		}
	}
}

func TestAWindowBeyondTheGPUGoesToTheHost(t *testing.T) {
	c, m := onGPU(config(models.MLP(1000))), hooks.Measure(hooks.AtEnd(), trajectory.StepLength{Window: 200})
	c.Batch, c.Steps, c.Evaluate = 1, 199, hooks.AtEnd()
	want := must(gengap.Train(t.Context(), gengap.Config{Data: c.Data, Model: c.Model, Batch: c.Batch, Steps: c.Steps}, m))
	length := func(res *gengap.Result) sights { return sights{"length": {res.Value("step_length/euclidean").Number}} }
	for name, card := range map[string]struct{ memory, taken int64 }{ // the window is 60 MB
		"roomy": {1e9, 0}, "small": {110e6, 0}, "shared": {140e6, 20e6},
	} {
		t.Run(name, func(t *testing.T) {
			if useStandIn(t, map[string]int64{"memory": card.memory, "bytes out": 0}); card.taken > 0 {
				defer runtime.KeepAlive(must(open(t).Floats(int(card.taken / 4))))
			}
			agree(t, length(must(gengap.Train(t.Context(), c, m))), length(want), 1e-4)
			if left := standIn.get("bytes out") > 60e6; left != (name != "roomy") {
				t.Errorf("%d bytes left the GPU", standIn.get("bytes out"))
			}
		})
	}
}

func TestDeadBuffersMakeRoom(t *testing.T) {
	useStandIn(t, map[string]int64{"memory": 60e6})
	device := open(t)
	kept := must(device.Floats(1000)).Slice(10, 12)
	kept.Write([]float32{1, 2})
	program := must(device.Compile([]network.Instruction{backend.Apply(ops.Fill{Value: 3}, must(device.Floats(1e6)))}))
	for range 20 {
		must(device.Floats(2e6))
	}
	if got := network.Fetch(kept); program.Run() != nil || !slices.Equal(got, []float32{1, 2}) {
		t.Errorf("what was still in use is now %v, with the error %v", got, device.Err())
	}
	_, err := device.Floats(1e7)
	says(t, err, "out of memory", "40.0 MB", "smaller batch")
	if program.Run() != nil {
		t.Error("a refused allocation broke the back end")
	}
}

// Wherever the GPU breaks, the run fails with its message, and not as diverged or with numbers.
func TestAFailingGPUIsNeverMistakenForAResult(t *testing.T) {
	const never = 1 << 30
	useStandIn(t, map[string]int64{"waits before failing": never})
	c, m := onGPU(config(models.MLP(4))), hooks.Measure(hooks.AtEnd(), trajectory.StepLength{Window: 3})
	c.Steps, c.Dir = 6, t.TempDir()
	unbroken := must(gengap.Train(t.Context(), c, m))
	waits := never - standIn.swap("waits before failing", never)
	want := weightsOf(t, unbroken)
	for wait := range waits - 1 { // the last is in closing
		c.Dir = t.TempDir()
		standIn.swap("waits before failing", wait+1)
		_, err := gengap.Train(t.Context(), c, m)
		if says(t, err, "CUDA failed"); errors.Is(err, gengap.ErrDiverged) {
			t.Fatalf("broken at wait %d of %d: %v", wait+1, waits, err)
		}
		standIn.swap("waits before failing", never)
		agree(t, weightsOf(t, must(gengap.Train(t.Context(), c, m))), want, 0)
	}
}

func TestAFailingGPUGivesNoMeasure(t *testing.T) {
	const never = 1 << 30
	useStandIn(t, map[string]int64{"waits before failing": never})
	c := onGPU(config(models.MLP(4)))
	c.Steps = 2
	res := must(gengap.Train(t.Context(), c))
	for _, m := range []measures.Measure{flatness.Mixup{}, flatness.Hessian{Draws: 2, Tolerance: 0.1}, tangent.Sensitivity{}} {
		standIn.swap("waits before failing", never)
		must(res.Measure(t.Context(), m))
		for wait := range never - standIn.get("waits before failing") - 1 {
			standIn.swap("waits before failing", wait+1)
			values, err := res.Measure(t.Context(), m)
			if says(t, err, "CUDA failed"); len(values) > 0 {
				t.Fatalf("broken at wait %d, it gave %v", wait+1, values)
			}
		}
	}
}

func TestTheStandInCatchesMisuse(t *testing.T) {
	useStandIn(t, nil)
	caught := func(want string) {
		t.Helper()
		if got := standIn.faults(); !strings.Contains(got, want) {
			t.Errorf("the stand-in says %q, want %q", got, want)
		}
	}
	d := must(nvidia.LoadDriver())
	var (
		context nvidia.Context
		stream  nvidia.Stream
		at      nvidia.Address
		pinned  unsafe.Pointer
	)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	d.RetainContext(&context, must(d.Devices())[0].Handle)
	d.PushContext(context)
	defer d.PopContext(&context)
	d.CreateStream(&stream, nvidia.StreamNonBlocking)
	defer d.DestroyStream(stream)
	d.AllocHost(&pinned, 100)
	defer func() { d.FreeHost(pinned) }()

	elsewhere := make(chan nvidia.Result)
	go func() { elsewhere <- d.Alloc(&at, 8) }()
	<-elsewhere
	caught("without the context")

	if d.Alloc(&at, 8); !slices.Contains(leaks(), "8 bytes") {
		t.Errorf("the leaks are %v", leaks())
	}
	d.CopyIn(at, pinned, 12, stream)
	caught("out of range")
	*(*byte)(unsafe.Add(pinned, 100)) = 0
	d.FreeHost(pinned)
	caught("a write outside")
	d.AllocHost(&pinned, 100)

	d.CopyIn(at, pinned, 8, stream)
	d.Free(at)
	d.Synchronize(stream)
	caught("out of range")
}
