// Package doctor says what a machine offers, and checks its GPUs against its CPU.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/gengap/gengap/internal/engine/gpu"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/engine/kernel"
)

// A Report describes the machine's CPU, NVIDIA's libraries and the GPUs.
type Report struct {
	Platform  string       `json:"platform"`
	CPUs      int          `json:"cpus"`
	Kernels   kernel.ISA   `json:"kernels"`
	Supported []kernel.ISA `json:"supported_kernels"`
	Libraries []Library    `json:"libraries"`
	GPUs      []GPU        `json:"gpus"`
	NoGPU     string       `json:"no_gpu,omitempty"` // why there is none
}

// A Library is one of NVIDIA's. It has no Path if it cannot be used.
type Library struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
}

// A GPU is one that the driver sees.
type GPU struct {
	Name       string  `json:"name"`
	Capability string  `json:"capability"`
	Memory     int64   `json:"memory"`
	Checks     []Check `json:"checks"`
}

// Examine returns the report, and an error if there is a GPU that cannot be used or trusted.
func Examine(ctx context.Context, threads int) (Report, error) {
	r := Report{
		Platform: fmt.Sprintf("%s/%s, %s", runtime.GOOS, runtime.GOARCH, runtime.Version()),
		CPUs:     runtime.NumCPU(), Kernels: kernel.Active(), Supported: kernel.Supported(), GPUs: []GPU{},
	}
	var devices []nvidia.Device
	found, majors := Library{Name: "driver"}, nvidia.Majors()
	driver, err := nvidia.LoadDriver()
	if err == nil {
		found.Path, found.Version = driver.Path, driver.Version.String()
		if devices, err = driver.Devices(); err == nil {
			majors = driver.Majors(devices[0].Capability)
		}
	}
	r.Libraries = append([]Library{found}, toolkit(majors)...)
	if errors.Is(err, nvidia.ErrNoGPU) {
		r.NoGPU = err.Error()
		return r, nil
	}
	for i, d := range devices {
		checks, failure := examineGPU(ctx, i, threads)
		r.GPUs = append(r.GPUs, GPU{d.Name, d.Capability.String(), d.Memory, checks})
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("GPU %d: %w", i, failure))
		}
	}
	return r, err
}

func toolkit(majors []int) []Library {
	libraries := []Library{{Name: "cuBLAS"}, {Name: "NVRTC"}}
	if blas, err := nvidia.LoadBLAS(majors...); err == nil {
		libraries[0].Path = blas.Path
	}
	if compiler, err := nvidia.LoadNVRTC(majors...); err == nil {
		libraries[1].Path, libraries[1].Version = compiler.Path, compiler.Version.String()
	}
	return libraries
}

func examineGPU(ctx context.Context, index, threads int) ([]Check, error) {
	device, err := gpu.Open(index, false, threads)
	if err != nil {
		return []Check{}, err
	}
	defer device.Close()
	return compare(ctx, device, threads)
}
