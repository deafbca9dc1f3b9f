package nvidia

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/gpu/nvidia/nvidiatest"
)

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error %v does not say %q", err, part)
		}
	}
}

func TestTheUsualPlacesAreSearched(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a [b]") // which is no pattern
	places := []string{
		"toolkit/lib64", "conda/lib", "conda/targets/x86_64-linux/lib",
		"venv/lib/python3.12/site-packages/nvidia/cu13/lib", "conda/lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib",
	}
	for i, place := range places {
		if places[i] = filepath.Join(root, place); os.MkdirAll(places[i], 0o755) != nil {
			t.Fatal("cannot make", place)
		}
	}
	for variable, folder := range map[string]string{"CUDA_HOME": "toolkit", "CONDA_PREFIX": "conda", "VIRTUAL_ENV": "venv"} {
		t.Setenv(variable, filepath.Join(root, folder))
	}
	t.Setenv(PathVariable, "")
	found := slices.DeleteFunc(toolkitFolders(), func(folder string) bool { return !slices.Contains(places, folder) })
	if len(found) < len(places) || !slices.Equal(found[:len(places)], places) {
		t.Errorf("searched %q, want %q", found, places)
	}
	t.Setenv(PathVariable, filepath.Join(root, "toolkit"))
	if got, want := toolkitFolders(), []string{filepath.Join(root, "toolkit"), places[0]}; !slices.Equal(got, want) {
		t.Errorf("with a chosen folder, searched %q, want %q", got, want)
	}
}

func TestWhatIsMissingIsNamedWithItsRemedy(t *testing.T) {
	folder := t.TempDir()
	_, err := loadDriver([]string{folder})
	if !errors.Is(err, ErrNoGPU) {
		t.Errorf("without a driver: %v", err)
	}
	if runtime.GOOS != "darwin" {
		says(t, err, driverLibrary().file, "install NVIDIA's driver")
	}

	t.Setenv(PathVariable, folder)
	_, err = LoadBLAS(13, 12)
	says(t, err, blasLibrary(13).file, blasLibrary(12).file, "not found", PathVariable)

	damaged := filepath.Join(folder, nvrtcLibrary(12).file)
	if err := os.WriteFile(damaged, []byte("cut short"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err = LoadNVRTC(13, 12)
	says(t, err, damaged, "cannot be used")

	t.Setenv(PathVariable, "")
	_, err = LoadNVRTC(99)
	says(t, err, "NVRTC", "conda install", PathVariable)
}

func TestLibrariesSuitTheDriverAndTheGPU(t *testing.T) {
	for _, c := range []struct {
		driver, gpu Version
		want        []int
	}{
		{Version{13, 0}, Version{9, 0}, []int{13, 12}}, {Version{14, 1}, Version{7, 5}, []int{13, 12}},
		{Version{12, 4}, Version{9, 0}, []int{12}}, {Version{13, 0}, Version{7, 0}, []int{12}},
	} {
		if got := (&Driver{Version: c.driver}).Majors(c.gpu); !slices.Equal(got, c.want) {
			t.Errorf("driver %v and GPU %v take %v, want %v", c.driver, c.gpu, got, c.want)
		}
	}
}

func TestCompilingAndCaching(t *testing.T) {
	t.Setenv(PathVariable, nvidiatest.Toolkits(t)[0].Root)
	compiler, err := LoadNVRTC(Majors()...)
	if err != nil {
		t.Fatal(err)
	}
	const source = `extern "C" __global__ void one(float *x) { *x = 1; }`
	_, _, err = compiler.Compile("void f() { nonsense; }", Version{8, 0})
	says(t, err, `"nonsense" is undefined`)
	_, _, err = compiler.Compile(source, Version{3, 5})
	says(t, err, "3.5 is too old")
	if image, _, err := compiler.Compile(source, Version{99, 0}); err != nil || !bytes.Contains(image, []byte(".target")) {
		t.Errorf("a GPU newer than NVRTC got no PTX: %v", err)
	}

	folder, builds, build := t.TempDir(), 0, compiler.Build
	compiler.Build = func(p Program, count int32, options **byte) NVRTCError {
		builds++
		return build(p, count, options)
	}
	cached := func(source string, gpu Version, wantBuilds int) {
		t.Helper()
		if image, err := compiler.CompileCached(source, gpu, folder); err != nil || !bytes.HasPrefix(image, []byte("\x7fELF")) || builds != wantBuilds {
			t.Fatalf("%d builds, want %d; error %v", builds, wantBuilds, err)
		}
	}
	cached(source, Version{8, 0}, 1)
	cached(source, Version{8, 0}, 1)
	files, _ := filepath.Glob(filepath.Join(folder, "*"))
	if err := os.Truncate(files[0], 200); err != nil {
		t.Fatal(err)
	}
	cached(source, Version{8, 0}, 2)
	cached(source, Version{9, 0}, 3)
	cached(source+" ", Version{8, 0}, 4)
	folder = filepath.Join(files[0], "cannot be made")
	cached(source, Version{8, 0}, 5)
}
