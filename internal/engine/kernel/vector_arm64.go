package kernel

// These are in vector_arm64.s, and have the contracts of their AVX2 forms.

//go:noescape
func philoxNEON(dst *uint32, groups int, counter [4]uint32, keys [20]uint32)

//go:noescape
func transposeNEON(dst *float32, dstStride int, src *float32, srcStride, groups int)

//go:noescape
func pixelsNEON(dst *float32, src *byte, groups int, centre, spread float32)

//go:noescape
func sumSquaresNEON(x *float32, n int) (sums [4]float64)

//go:noescape
func absDistancesNEON(a *float32, b [4]*float32, n int) (sums [4]float32)
