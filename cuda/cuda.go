// Package cuda runs networks on an NVIDIA GPU:
//
//	res, err := gengap.Train(ctx, gengap.Config{Data: mnist, Device: cuda.Device{}})
//
// It needs no cgo and no build tag. The driver, cuBLAS and NVRTC, of CUDA 12 or 13,
// are loaded when a run starts; if they are missing the run fails, and never falls
// back to the CPU. Compiled kernels are kept in the user's cache folder.
package cuda

import (
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/fault"
)

// A Device is a GPU, for gengap.Config. Its zero value is the first, in full float32.
type Device struct {
	Index int // counted from 0 among the visible GPUs, as CUDA_VISIBLE_DEVICES sets them
	// TF32 lets matrix products round their factors to 10 bits, which is faster for
	// large layers from Ampere on, and good to about three digits.
	TF32 bool
}

// Devices returns every visible GPU, or why there is none.
func Devices() ([]Device, error) {
	driver, err := nvidia.LoadDriver()
	if err != nil {
		return nil, err
	}
	found, err := driver.Devices()
	var devices []Device
	for i := range found {
		devices = append(devices, Device{Index: i})
	}
	return devices, err
}

// String returns the device as --device takes it.
func (d Device) String() string {
	var options []string
	if d.Index != 0 {
		options = append(options, strconv.Itoa(d.Index))
	}
	if d.TF32 {
		options = append(options, "tf32")
	}
	return strings.TrimSuffix("cuda:"+strings.Join(options, ","), ":")
}

// Open is how a run starts the GPU. It is not for other callers, and may change in any release.
func (d Device) Open(threads int) (backend.Backend[float32], error) {
	b, err := gpu.Open(d.Index, d.TF32, threads)
	if err != nil {
		return nil, fault.Inputf("cannot use the device %v: %w", d, err)
	}
	return b, nil
}
