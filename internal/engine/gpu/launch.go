package gpu

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

// A script is a list of calls that queue work on the stream. Building a script may allocate memory,
// which CUDA forbids while a graph is being captured. Playing it allocates none, so a script is built
// first and then played into the graph.
type script struct {
	*Backend
	calls []func() error
	keep  []any // the buffers that the calls use, which must not be collected
	fault error // the first error in building the script
}

func (s *script) fail(err error) {
	if s.fault == nil {
		s.fault = err
	}
}

// play makes the calls. The context must be current.
func (s *script) play() error {
	for _, call := range s.calls {
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

// borrow returns a scratch buffer. If there is no memory for one, it fails the script and returns a
// placeholder.
func (s *script) borrow(role scratchRole, n int) *buffer[float32] {
	room, err := s.scratchFor(role, n)
	if err != nil {
		s.fail(err)
		return &buffer[float32]{n: n}
	}
	return room
}

// toInt32 converts a size for the kernels and cuBLAS, and fails the script if it is too large.
func (s *script) toInt32(n int) int32 {
	if int(int32(n)) != n {
		s.fail(fmt.Errorf("a tensor of %d numbers is beyond the GPU's limit of %d; take a smaller batch or window", n, math.MaxInt32))
	}
	return int32(n)
}

// blockThreads suits every GPU, as no kernel shares anything within a block.
const blockThreads = 128

// launch adds a call that runs a kernel on count threads. The kernel gets the count and then args.
// Each of those is a buffer, an int, a bool, or a value with exactly the layout of the C parameter.
func (s *script) launch(kernel string, count int, args ...any) {
	function, known := s.kernels[kernel]
	if !known {
		s.fail(fmt.Errorf("the CUDA back end: there is no kernel %s", kernel))
	}
	if count == 0 {
		return
	}
	packed := s.pack(nil, count)
	for _, arg := range args {
		packed = s.pack(packed, arg)
	}
	blocks := uint32((count + blockThreads - 1) / blockThreads)
	s.calls = append(s.calls, func() error {
		var pinned runtime.Pinner
		defer pinned.Unpin()
		size := uint64(len(packed))
		pinned.Pin(&packed[0])
		pinned.Pin(&size)
		extra := []uintptr{
			nvidia.LaunchBufferPointer, uintptr(unsafe.Pointer(&packed[0])), nvidia.LaunchBufferSize, uintptr(unsafe.Pointer(&size)), nvidia.LaunchEnd,
		}
		return s.driver.Check(s.driver.LaunchKernel(function, blocks, 1, 1, blockThreads, 1, 1, 0, s.stream, nil, &extra[0]), "launching "+kernel)
	})
}

// pack appends an argument at its alignment.
func (s *script) pack(packed []byte, arg any) []byte {
	switch value := arg.(type) {
	case interface{ address() nvidia.Address }:
		arg = value.address()
		s.keep = append(s.keep, value)
	case int:
		arg = s.toInt32(value)
	case bool:
		arg = int32(0)
		if value {
			arg = int32(1)
		}
	}
	for len(packed)%reflect.TypeOf(arg).Align() != 0 {
		packed = append(packed, 0)
	}
	longer, err := binary.Append(packed, binary.NativeEndian, arg)
	s.fail(err)
	return longer
}
