package kernel

// Every arm64 processor that Go runs on has NEON.
func assemblies() []*assembly {
	return []*assembly{{
		isa: NEON, winograd: &winogradF32NEON, tiles32: &tilesF32NEON, tiles64: &tilesF64NEON, elementwise: elementwiseNEON(),
		philox: philoxNEON, transpose: transposeNEON, pixels: pixelsNEON, sumSquares: sumSquaresNEON, absDistances: absDistancesNEON,
	}}
}
