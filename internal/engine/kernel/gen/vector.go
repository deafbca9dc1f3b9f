package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Arithmetic on eight float32 lanes, for kernels that move numbers between lanes; package elementwise has
// the others. Each function emits instructions, and returns a new register that holds the result.

type vec = VecVirtual

// unequal is a predicate of VCMPPS, which is true for NaN.
const unequal = 0x04

var constants = map[uint32]Mem{}

// bits broadcasts a 32-bit pattern.
func bits(pattern uint32) vec {
	if _, ok := constants[pattern]; !ok {
		constants[pattern] = ConstData(fmt.Sprintf("bits%08x", pattern), U32(pattern))
	}
	return broadcast(constants[pattern])
}

func num(x float64) vec { return bits(math.Float32bits(float32(x))) }

func broadcast(from Mem) vec {
	v := YMM()
	VBROADCASTSS(from, v)
	return v
}

// binary wraps an instruction whose operands are in Go's order: right, left, result.
func binary(instruction func(...Op)) func(a, b vec) vec {
	return func(a, b vec) vec {
		v := YMM()
		instruction(b, a, v)
		return v
	}
}

var (
	add, sub, div = binary(VADDPS), binary(VSUBPS), binary(VDIVPS)
	and, xor      = binary(VANDPS), binary(VXORPS)
)

func toFloat(a vec) vec {
	v := YMM()
	VCVTDQ2PS(a, v)
	return v
}

func shift(instruction func(...Op), a vec, by uint8) vec {
	v := YMM()
	instruction(U8(by), a, v)
	return v
}

func compare(a vec, predicate uint8, b vec) vec {
	v := YMM()
	VCMPPS(U8(predicate), b, a, v)
	return v
}

// element is the place in the frame of one element of an argument.
func element(array string, i int) Mem {
	resolved, err := Param(array).Index(i).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}
