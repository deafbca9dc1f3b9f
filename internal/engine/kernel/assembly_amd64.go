package kernel

import "golang.org/x/sys/cpu"

func assemblies() []*assembly {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := assembly{
		isa: AVX2, tiles32: &tilesF32AVX2, tiles64: &tilesF64AVX2, elementwise: elementwiseAVX2(), winograd: &winogradF32AVX2,
		sparse: sparseF32AVX2, list: listAVX2, maxDensity: 0.55,
		pixels: pixelsAVX2,
		philox: philoxAVX2, transpose: transposeAVX2, sumSquares: sumSquaresAVX2, absDistances: absDistancesAVX2,
	}
	if !cpu.X86.HasAVX512F {
		return []*assembly{&avx2}
	}
	avx512 := avx2
	avx512.isa, avx512.tiles32, avx512.tiles64 = AVX512, &tilesF32AVX512, &tilesF64AVX512
	avx512.winograd = &winogradF32AVX512
	avx512.elementwise = elementwiseAVX512()
	avx512.sparse, avx512.list = sparseF32AVX512, listAVX512
	if !cpu.X86.HasAVX512VBMI { // before Ice Lake, wide loads lag further behind multiply-adds
		avx512.maxDensity = 0.4
	}
	return []*assembly{&avx2, &avx512}
}
