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

// polynomial returns Σ coefficients[i]·xⁱ.
func polynomial(x vec, coefficients ...float64) vec {
	sum := num(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		VFMADD213PS(num(coefficients[i]), x, sum)
	}
	return sum
}

// exp returns 2ⁿ·eʳ for x = n·ln 2 + r, by Taylor's series in |r| ≤ ln 2/2.
// The power comes in two halves, so that overflow and underflow are gradual.
func exp(x vec) vec {
	const ln2High = 0.693359375 // few enough bits that n·ln2High is exact
	x = larger(num(-105), smaller(num(90), x))
	whole := toNearestInt(mul(x, num(math.Log2E)))
	n := toFloat(whole)
	r := fma(n, num(ln2High-math.Ln2), fma(n, num(-ln2High), x))
	series := polynomial(r, 1, 1, 1./2, 1./6, 1./24, 1./120, 1./720, 1./5040)
	power := func(n vec) vec { return shift(VPSLLD, addInt(n, bits(127)), 23) }
	half := shift(VPSRAD, whole, 1)
	return mul(mul(series, power(half)), power(subInt(whole, half)))
}

// ln takes a positive normal x = 2ⁿ·m, √½ ≤ m < √2, and uses
// ln m = 2·artanh s with s = (m − 1)/(m + 1).
func ln(x vec) vec {
	n := shift(VPSRAD, subInt(x, num(math.Sqrt2/2)), 23)
	m := subInt(x, shift(VPSLLD, n, 23))
	s := div(sub(m, num(1)), add(m, num(1)))
	series := mul(s, polynomial(mul(s, s), 2, 2./3, 2./5, 2./7, 2./9))
	return fma(toFloat(n), num(math.Ln2), series)
}

// sinHalfPi returns sin(πx/2) for x in [0, 1], by Taylor's series.
func sinHalfPi(x vec) vec {
	coefficients := []float64{math.Pi / 2}
	for k := 2.0; k <= 10; k += 2 {
		coefficients = append(coefficients, -coefficients[len(coefficients)-1]*math.Pi*math.Pi/4/(k*(k+1)))
	}
	return mul(x, polynomial(mul(x, x), coefficients...))
}
