package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// writeSums writes the reductions.
func writeSums() {
	TEXT("sumSquaresAVX2", NOSPLIT, "func(x *float32, n int) (sums [4]float64)")
	Pragma("noescape")
	x := param("x")
	s := reduce(16, func(i int, index Register, sum vec) {
		wide := YMM()
		VCVTPS2PD(Mem{Base: x, Index: index, Scale: 4, Disp: 16 * i}, wide)
		VFMADD231PD(wide, wide, sum)
	})
	addDoubles := binary(VADDPD)
	returnVector(addDoubles(addDoubles(s[0], s[1]), addDoubles(s[2], s[3])))

	TEXT("absDistancesAVX2", NOSPLIT, "func(a *float32, b [4]*float32, n int) (sums [4]float32)")
	Pragma("noescape")
	a, noSign, left := param("a"), bits(1<<31-1), YMM()
	var b [4]Register
	for i := range b {
		b[i] = Load(Param("b").Index(i), GP64())
	}
	s = reduce(8, func(i int, index Register, sum vec) {
		if i == 0 {
			VMOVUPS(Mem{Base: a, Index: index, Scale: 4}, left)
		}
		difference := YMM()
		VSUBPS(Mem{Base: b[i], Index: index, Scale: 4}, left, difference)
		VADDPS(and(difference, noSign), sum, sum)
	})
	s = transposeHalves(s)
	total, high := add(add(s[0], s[1]), add(s[2], s[3])), XMM()
	VEXTRACTF128(U8(1), total, high)
	VADDPS(total.AsX(), high, high)
	returnVector(high)
}

func returnVector(v Register) {
	first, err := Return("sums").Index(0).Resolve()
	if err != nil {
		panic(err)
	}
	results := GP64()
	LEAQ(first.Addr, results)
	VMOVUPS(v, Mem{Base: results})
	VZEROUPPER()
	RET()
}

// reduce loops over n elements, a positive multiple of step.
func reduce(step uint8, add func(i int, index Register, sum vec)) [4]vec {
	n, index := param("n"), GP64()
	XORQ(index, index)
	sums := [4]vec{num(0), num(0), num(0), num(0)}
	Label("loop")
	for i, sum := range sums {
		add(i, index, sum)
	}
	ADDQ(U8(step), index)
	CMPQ(index, n)
	JL(LabelRef("loop"))
	return sums
}
