package kernel

import "unsafe"

// Float is the element type of every kernel.
type Float interface{ float32 | float64 }

// A Matrix is a strided view: element (i, j) is Data[i·RowStride + j·ColStride].
type Matrix[T Float] struct {
	Data                 []T
	Rows, Cols           int
	RowStride, ColStride int
}

// RowMajor views data as a matrix stored row by row.
func RowMajor[T Float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{Data: data, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

// T returns the transposed view.
func (m Matrix[T]) T() Matrix[T] {
	return Matrix[T]{Data: m.Data, Rows: m.Cols, Cols: m.Rows, RowStride: m.ColStride, ColStride: m.RowStride}
}

// Slice returns the view of rows i0 … i1−1 and columns j0 … j1−1.
func (m Matrix[T]) Slice(i0, i1, j0, j1 int) Matrix[T] {
	m.Rows, m.Cols = i1-i0, j1-j0
	if m.Rows > 0 && m.Cols > 0 {
		m.Data = m.Data[i0*m.RowStride+j0*m.ColStride:]
	}
	return m
}

// mustFit panics unless every element lies within Data. Assembly checks nothing,
// so this comes before each call of it.
func (m *Matrix[T]) mustFit() {
	if m.RowStride < 0 || m.ColStride < 0 || (m.Rows-1)*m.RowStride+(m.Cols-1)*m.ColStride >= len(m.Data) {
		panic("kernel: a matrix reaches outside its data")
	}
}

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// address returns where a slice begins, as assembly takes it.
func address[To, From any](x []From) *To { return (*To)(unsafe.Pointer(unsafe.SliceData(x))) }

// Aligned returns n zeros that begin on a cache line.
func Aligned[T Float](n int) []T {
	const line = 64
	x := make([]T, n+line/sizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(x)))%line) / sizeOf[T]()
	return x[skip : skip+n : skip+n]
}

// Transpose writes the transpose of src to dst. Both must have a ColStride of 1.
func Transpose[T Float](dst, src Matrix[T]) {
	rows, cols := 0, 0
	if active.transpose != nil && sizeOf[T]() == 4 && src.Cols >= 4 && src.Rows >= 8 {
		dst.Rows, dst.Cols = src.Cols, src.Rows
		dst.mustFit()
		src.mustFit()
		rows, cols = src.Rows&^7, src.Cols&^3
		for i := 0; i < rows; i += 8 {
			to, from := address[float32](dst.Data[i:]), address[float32](src.Data[i*src.RowStride:])
			active.transpose(to, 4*dst.RowStride, from, 4*src.RowStride, cols/4)
		}
	}
	copyPlain(dst.T().Slice(0, rows, cols, src.Cols), src.Slice(0, rows, cols, src.Cols))
	copyPlain(dst.T().Slice(rows, src.Rows, 0, src.Cols), src.Slice(rows, src.Rows, 0, src.Cols))
}

// fill copies src, whose ColStride is not 1.
func (m Matrix[T]) fill(src Matrix[T]) {
	if src.RowStride == 1 {
		Transpose(m, src.T())
	} else {
		copyPlain(m, src)
	}
}

func copyPlain[T Float](dst, src Matrix[T]) {
	for i := range src.Rows {
		for j := range src.Cols {
			dst.Data[i*dst.RowStride+j*dst.ColStride] = src.Data[i*src.RowStride+j*src.ColStride]
		}
	}
}
