//go:build !windows

package gpu_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/gengap/gengap/internal/engine/gpu"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia/nvidiatest"
)

// The tests run on the stand-in in testdata, or with GENGAP_TEST_GPU=1 on a real GPU.
var onRealGPU = os.Getenv("GENGAP_TEST_GPU") != ""

var scratch string // holds the stand-in and the kernels' cache

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "gengap-gpu"))
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// standIn has the stand-in's own functions.
var standIn struct {
	once   sync.Once
	err    error
	swap   func(name string, value int64) int64
	get    func(name string) int64
	faults func() string
}

func buildStandIn(toolkit nvidiatest.Toolkit) error {
	var names strings.Builder
	for _, name := range gpu.KernelNames() {
		fmt.Fprintf(&names, "NAMED(%s)\n", name)
	}
	var whole strings.Builder // as one unit, NVIDIA's headers are read once
	for _, path := range must(filepath.Glob("testdata/standin/*.cpp")) {
		fmt.Fprintf(&whole, "#include %q\n", must(filepath.Abs(path)))
	}
	in := func(name string) string { return filepath.Join(scratch, name) }
	if err := cmp.Or(
		os.WriteFile(in("source.cu"), []byte(gpu.Source()), 0o644), os.WriteFile(in("names.inc"), []byte(names.String()), 0o644),
		os.WriteFile(in("whole.cpp"), []byte(whole.String()), 0o644),
		toolkit.Compile("-O2", "-ftree-vectorize", "-Wall", "-Werror", "-Wno-unknown-pragmas", "-shared", "-fPIC", "-Wl,-Bsymbolic",
			"-I", scratch, "-o", in("libcuda.so.1"), in("whole.cpp")),
		os.Symlink("libcuda.so.1", in("libcublas.so.12")), os.Symlink("libcuda.so.1", in("libcublas.so.13")),
	); err != nil {
		return err
	}
	library, err := purego.Dlopen(in("libcuda.so.1"), purego.RTLD_NOW)
	if err == nil {
		purego.RegisterLibFunc(&standIn.swap, library, "standin_swap")
		purego.RegisterLibFunc(&standIn.get, library, "standin_get")
		purego.RegisterLibFunc(&standIn.faults, library, "standin_faults")
	}
	return err
}

var resources = []string{"bytes", "pinned bytes", "streams", "graphs", "handles", "contexts"}

func leaks() (found []string) {
	for _, resource := range resources {
		if n := standIn.get("live " + resource); n != 0 {
			found = append(found, fmt.Sprint(n, " ", resource))
		}
	}
	return found
}

// useGPU readies a GPU. On the stand-in, the test fails if it ends with a misuse or a leak.
func useGPU(t *testing.T) {
	t.Helper()
	if onRealGPU {
		return
	}
	toolkit := nvidiatest.Toolkits(t)[0]
	if standIn.once.Do(func() { standIn.err = buildStandIn(toolkit) }); standIn.err != nil {
		t.Fatal(standIn.err)
	}
	t.Setenv(nvidia.PathVariable, scratch+string(filepath.ListSeparator)+toolkit.Root)
	t.Setenv("XDG_CACHE_HOME", scratch)
	t.Cleanup(func() {
		if faults, leaked := standIn.faults(), leaks(); faults != "" || leaked != nil {
			t.Errorf("leaked: %v; misuses:\n%s", leaked, faults)
		}
	})
}

// useStandIn is useGPU for a test that needs the stand-in itself, with some of its numbers changed.
func useStandIn(t *testing.T, numbers map[string]int64) {
	t.Helper()
	if onRealGPU {
		t.Skip("this needs the stand-in")
	}
	useGPU(t)
	gpu.ForgetCards()
	t.Cleanup(gpu.ForgetCards)
	for name, value := range numbers {
		former := standIn.swap(name, value)
		t.Cleanup(func() { standIn.swap(name, former) })
	}
}

func open(t *testing.T) *gpu.Backend {
	t.Helper()
	device := must(gpu.Open(0, false, 2))
	t.Cleanup(device.Close)
	return device
}

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error %v does not say %q", err, part)
		}
	}
}
