package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// hugePage is the size of a huge page on x86-64, and on arm64 with pages of 4 KB.
const hugePage = 2 << 20

// adviseHugePages asks Linux to back the whole huge pages within x by such. A pass over a large tensor
// otherwise stops to look up a page every 4 KB. It is only advice, so a refusal does not matter.
func adviseHugePages[E any](x []E) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(*new(E))))
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) % hugePage)
	if length := (len(bytes) - skip) / hugePage * hugePage; length > 0 {
		_ = unix.Madvise(bytes[skip:skip+length], unix.MADV_HUGEPAGE)
	}
}
