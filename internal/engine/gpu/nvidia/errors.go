package nvidia

import (
	"errors"
	"fmt"
	"unsafe"
)

// ErrMemory is matched by the error of a GPU that has no room.
var ErrMemory = errors.New("the GPU is out of memory")

const memoryRemedy = "take a smaller batch, model or window, end other programs on it, or use another --device"

var remedies = map[Result]string{
	DeviceUnavailable:    "another process has the GPU to itself; wait for it, or use another --device",
	UnsupportedPTX:       "update NVIDIA's driver, or use an NVRTC that is no newer than it",
	SystemDriverMismatch: "restart the machine, as its driver was updated while it ran",
}

// Check returns nil for success, and otherwise what failed, why, and the remedy if one is known.
func (d *Driver) Check(r Result, doing string) error {
	switch r {
	case 0:
		return nil
	case NoDevice:
		return fmt.Errorf("%w: the driver sees none. Check nvidia-smi and CUDA_VISIBLE_DEVICES", ErrNoGPU)
	case StubLibrary:
		return fmt.Errorf("%w: %s is the toolkit's stub, and no driver. Take its folder out of LD_LIBRARY_PATH", ErrNoGPU, d.Path)
	case OutOfMemory:
		return fmt.Errorf("%w when %s: %s", ErrMemory, doing, memoryRemedy)
	}
	var text *byte
	d.GetErrorString(r, &text) // which leaves nil for a code it does not know
	remedy := remedies[r]
	if remedy == "" {
		remedy = "'gengap doctor' checks the GPU and its libraries"
	}
	return fmt.Errorf("CUDA failed when %s: %s (error %d); %s", doing, goString(text), r, remedy)
}

// Check is Driver.Check for a status of cuBLAS.
func (b *BLAS) Check(s Status, doing string) error {
	switch s {
	case 0:
		return nil
	case AllocFailed:
		return fmt.Errorf("%w when %s: %s", ErrMemory, doing, memoryRemedy)
	}
	return fmt.Errorf("cuBLAS (%s) failed when %s: %s; 'gengap doctor' checks the GPU and its libraries", b.Path, doing, b.StatusString(s))
}

func (n *NVRTC) check(e NVRTCError) error {
	if e == 0 {
		return nil
	}
	return fmt.Errorf("NVRTC (%s) failed: %s", n.Path, n.ErrorString(e))
}

// goString copies text that ends in a zero.
func goString(text *byte) string {
	if text == nil {
		return ""
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
