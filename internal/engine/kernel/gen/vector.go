package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Arithmetic on eight float32 lanes. Each function emits instructions, and
// returns a new register that holds the result.

type vec = VecVirtual

// Predicates of VCMPPS; all but unordered and unequal are false for NaN.
const (
	equal     = 0x00
	unordered = 0x03
	unequal   = 0x04
	less      = 0x11
	atMost    = 0x12
)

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
	add, sub, mul, div = binary(VADDPS), binary(VSUBPS), binary(VMULPS), binary(VDIVPS)
	and, or, xor       = binary(VANDPS), binary(VORPS), binary(VXORPS)
	addInt, subInt     = binary(VPADDD), binary(VPSUBD)
	// These return b where either is NaN.
	smaller, larger = binary(VMINPS), binary(VMAXPS)
)

func unary(instruction func(...Op)) func(a vec) vec {
	return func(a vec) vec {
		v := YMM()
		instruction(a, v)
		return v
	}
}

var sqrt, toFloat, toNearestInt = unary(VSQRTPS), unary(VCVTDQ2PS), unary(VCVTPS2DQ)

func shift(instruction func(...Op), a vec, by uint8) vec {
	v := YMM()
	instruction(U8(by), a, v)
	return v
}

// fma returns a·b + c.
func fma(a, b, c vec) vec {
	v := YMM()
	VMOVAPS(c, v)
	VFMADD231PS(a, b, v)
	return v
}

func abs(a vec) vec  { return and(a, bits(1<<31-1)) }
func sign(a vec) vec { return and(a, bits(1<<31)) }

func compare(a vec, predicate uint8, b vec) vec {
	v := YMM()
	VCMPPS(U8(predicate), b, a, v)
	return v
}

// choose returns yes where the condition's sign bit is set, else no.
func choose(condition, yes, no vec) vec {
	v := YMM()
	VBLENDVPS(condition, yes, no, v)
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
