package gpu

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

type element interface{ float32 | float64 | uint32 }

// A buffer is an array in the GPU's memory.
type buffer[E element] struct {
	owner *Backend
	lease *lease
	at    nvidia.Address
	n     int
}

func (b *buffer[E]) Len() int { return b.n }

func (b *buffer[E]) Slice(from, to int) backend.Buffer[E] { return b.slice(from, to) }

// slice panics out of range, as Go's own slices do. The GPU would not notice.
func (b *buffer[E]) slice(from, to int) *buffer[E] {
	if from < 0 || to < from || to > b.n {
		panic(fmt.Sprintf("gpu: elements %d to %d of a buffer of %d", from, to, b.n))
	}
	return &buffer[E]{b.owner, b.lease, b.at + nvidia.Address(from)*nvidia.Address(unsafe.Sizeof(E(0))), to - from}
}

// from returns the rest of a buffer.
func (b *buffer[E]) from(i int) *buffer[E] { return b.slice(i, b.n) }

// address is null for no buffer.
func (b *buffer[E]) address() nvidia.Address {
	if b == nil {
		return 0
	}
	return b.at
}

func (b *buffer[E]) size() uint64 { return uint64(b.n) * uint64(unsafe.Sizeof(E(0))) }

func (b *buffer[E]) clear() error {
	if b.n == 0 {
		return nil
	}
	return b.owner.driver.Check(b.owner.driver.SetWords(b.at, 0, b.size()/4, b.owner.stream), "clearing memory")
}

func (b *buffer[E]) Copy(src backend.Buffer[E]) {
	if from, o := src.(*buffer[E]), b.owner; from.n > 0 {
		to := b.slice(0, from.n)
		_ = o.do(func() error {
			return o.driver.Check(o.driver.CopyWithin(to.at, from.at, to.size(), o.stream), "copying on the GPU")
		})
	}
}

func (b *buffer[E]) Write(src []E) {
	to := b.slice(0, len(src))
	_ = b.owner.do(func() error { return b.owner.upload(to.at, bytesOf(src)) })
}

func (b *buffer[E]) Read(dst []E) {
	from := b.slice(0, len(dst))
	if b.owner.do(func() error { return b.owner.download(bytesOf(dst), from.at) }) != nil {
		for i := range dst {
			dst[i] = E(math.NaN())
		}
	}
}

func bytesOf[E element](x []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(E(0))))
}

// staging is pinned memory of the host, through which every copy goes. So the driver never holds a
// pointer into Go's memory, and a write need not wait for the GPU.
type staging struct {
	bytes []byte
	used  int // by writes that may still be queued
}

const stagingBytes = 4 << 20

func (b *Backend) upload(to nvidia.Address, src []byte) error {
	for len(src) > 0 {
		if b.staging.used == stagingBytes {
			if err := b.wait(); err != nil {
				return err
			}
		}
		room := b.staging.bytes[b.staging.used:]
		n := copy(room, src)
		if err := b.driver.Check(b.driver.CopyIn(to, unsafe.Pointer(&room[0]), uint64(n), b.stream), "copying to the GPU"); err != nil {
			return err
		}
		to += nvidia.Address(n)
		src = src[n:]
		b.staging.used += n
	}
	return nil
}

// download may overwrite the staged bytes of queued writes, since the stream does those writes first.
func (b *Backend) download(dst []byte, from nvidia.Address) error {
	for len(dst) > 0 {
		n := min(len(dst), stagingBytes)
		err := b.driver.Check(b.driver.CopyOut(unsafe.Pointer(&b.staging.bytes[0]), from, uint64(n), b.stream), "copying from the GPU")
		if err == nil {
			err = b.wait()
		}
		if err != nil {
			return err
		}
		copy(dst, b.staging.bytes[:n])
		dst, from = dst[n:], from+nvidia.Address(n)
	}
	return nil
}
