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

// A script lists calls that queue work on the stream. Making one may allocate,
// which is not allowed while a graph is being captured; playing it does not.
type script struct {
	*Backend
	calls []func() error
	keep  []any // the buffers that the calls use
	fault error // the first in making it
}

func (s *script) fail(err error) {
	if s.fault == nil {
		s.fault = err
	}
}

// play needs the context.
func (s *script) play() error {
	for _, call := range s.calls {
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

// borrow returns scratch. If there is none to be had, it gives the script up.
func (s *script) borrow(role scratchRole, n int) *buffer[float32] {
	room, err := s.scratchFor(role, n)
	if err != nil {
		s.fail(err)
		return &buffer[float32]{n: n}
	}
	return room
}

// narrow returns a size as the kernels and cuBLAS take it.
func (s *script) narrow(n int) int32 {
	if int(int32(n)) != n {
		s.fail(fmt.Errorf("a tensor of %d numbers is beyond the GPU's limit of %d; take a smaller batch or window", n, math.MaxInt32))
	}
	return int32(n)
}

// blockThreads suits every GPU, as no kernel shares anything within a block.
const blockThreads = 128

// launch runs a kernel on count threads. The arguments that follow the count are
// buffers, int, bool, and values that have the C parameter's very layout.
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
		arg, s.keep = value.address(), append(s.keep, value)
	case int:
		arg = s.narrow(value)
	case bool:
		if arg = int32(0); value {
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
