package nvidia

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// A Version is one of CUDA, or a GPU's compute capability.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Arch returns a capability as the compiler numbers it: 75 for 7.5.
func (v Version) Arch() int { return 10*v.Major + v.Minor }

// The major versions of CUDA that are bound here.
const (
	oldest = 12
	newest = 13
)

// ErrNoGPU is matched by the errors of a machine without a driver or a device.
var ErrNoGPU = errors.New("there is no NVIDIA GPU to use")

var errAbsent = errors.New("it was not found")

// load binds the first copy of a library that works, and returns its path.
func (l library) load(api any, folders []string) (string, error) {
	failure := errAbsent
	for _, folder := range folders {
		path := l.file
		if folder != system {
			path, _ = filepath.Abs(filepath.Join(folder, l.file))
			if _, err := os.Stat(path); err != nil {
				continue
			}
			l.loadCompanion(filepath.Dir(path))
		}
		handle, err := openLibrary(path)
		if err != nil && folder == system {
			continue
		}
		if err == nil {
			err = bind(api, handle)
		}
		if err == nil {
			return path, nil
		}
		if errors.Is(failure, errAbsent) {
			failure = fmt.Errorf("%s cannot be used: %w", path, err)
		}
	}
	return "", failure
}

// loadCompanion first loads the library that l depends on, from the same folder. The libraries in
// pip's packages may not search their own folder.
func (l library) loadCompanion(folder string) {
	if l.companion != "" {
		for _, path := range matching(folder, []string{l.companion + "*"}) {
			_, _ = openLibrary(path) // if it is needed, the library's own error says so
		}
	}
}

// bind sets each tagged field of a struct to the function of that name.
func bind(api any, library uintptr) error {
	for field, value := range reflect.ValueOf(api).Elem().Fields() {
		if name := field.Tag.Get("c"); name != "" {
			symbol, err := findSymbol(library, name)
			if err != nil {
				return fmt.Errorf("it has no %s", name)
			}
			purego.RegisterFunc(value.Addr().Interface(), symbol)
		}
	}
	return nil
}

const updateDriver = "update NVIDIA's driver to release 525 or later"

// LoadDriver loads and starts the driver.
func LoadDriver() (*Driver, error) { return loadDriver(driverFolders()) }

func loadDriver(folders []string) (d *Driver, err error) {
	if runtime.GOOS == "darwin" {
		return nil, fmt.Errorf("%w: CUDA does not run on macOS", ErrNoGPU)
	}
	d = new(Driver)
	if d.Path, err = driverLibrary().load(d, folders); errors.Is(err, errAbsent) {
		return nil, fmt.Errorf("%w: the driver (%s) was not found. If this machine has such a GPU, install NVIDIA's driver, "+
			"and start a container with --gpus all", ErrNoGPU, driverLibrary().file)
	} else if err != nil {
		return nil, fmt.Errorf("%w; %s", err, updateDriver)
	}
	if err := d.Check(d.Init(0), "starting the driver"); err != nil {
		return nil, err
	}
	var version int32
	if err := d.Check(d.GetVersion(&version), "asking the driver's version"); err != nil {
		return nil, err
	}
	d.Version = Version{int(version / 1000), int(version % 1000 / 10)}
	if d.Version.Major < oldest {
		return nil, fmt.Errorf("the driver is for CUDA %v, and gengap needs %d: %s", d.Version, oldest, updateDriver)
	}
	return d, nil
}

// Majors returns the versions of CUDA that are bound here, the newest first.
func Majors() []int { return []int{newest, oldest} }

// Majors returns the versions of CUDA that both the driver and a GPU can run, the newest first.
func (d *Driver) Majors(capability Version) []int {
	if d.Version.Major < newest || capability.Arch() < 75 { // CUDA 13 begins at Turing
		return []int{oldest}
	}
	return Majors()
}

// LoadBLAS loads cuBLAS, of the first of some major versions that it finds.
func LoadBLAS(majors ...int) (b *BLAS, err error) {
	b = new(BLAS)
	if b.Path, err = loadFromToolkit(b, "cuBLAS", blasLibrary, majors); err != nil {
		return nil, err
	}
	return b, nil
}

// LoadNVRTC loads NVRTC, of the first of some major versions that it finds.
func LoadNVRTC(majors ...int) (n *NVRTC, err error) {
	n = new(NVRTC)
	if n.Path, err = loadFromToolkit(n, "NVRTC", nvrtcLibrary, majors); err != nil {
		return nil, err
	}
	var major, minor int32
	if err := n.check(n.GetVersion(&major, &minor)); err != nil {
		return nil, err
	}
	n.Version = Version{int(major), int(minor)}
	return n, nil
}

func loadFromToolkit(api any, name string, of func(major int) library, majors []int) (string, error) {
	var files []string
	folders, failure := toolkitFolders(), errAbsent
	for _, major := range majors {
		path, err := of(major).load(api, folders)
		if err == nil {
			return path, nil
		}
		files = append(files, of(major).file)
		if errors.Is(failure, errAbsent) {
			failure = err
		}
	}
	remedy := fmt.Sprintf("install the CUDA toolkit %d, or PyTorch for CUDA, or run 'conda install -c conda-forge cuda-version=%[1]d "+
		"libcublas cuda-nvrtc'; or name its folder in %s", majors[0], PathVariable)
	if chosen := os.Getenv(PathVariable); chosen != "" {
		remedy = fmt.Sprintf("add its folder to %s (now %s), or unset that to search the usual places", PathVariable, chosen)
	}
	return "", fmt.Errorf("%s (%s) is needed, and %w: %s", name, strings.Join(files, " or "), failure, remedy)
}
