package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// lanes is the access that an elementwise kernel's body has to eight elements
// of each operand.
type lanes struct {
	operands []Register
	index    Register
	mask     Register // nil but for the ragged end of a row
}

func (l lanes) at(i int) Mem { return Mem{Base: l.operands[i], Index: l.index, Scale: 4} }

// beside returns the access to the elements one row's length further on.
func (l lanes) beside() lanes {
	further := param("cols")
	ADDQ(l.index, further)
	l.index = further
	return l
}

func (l lanes) x(i int) vec {
	v := YMM()
	if l.mask == nil {
		VMOVUPS(l.at(i), v)
	} else {
		VMASKMOVPS(l.at(i), l.mask, v)
	}
	return v
}

func (l lanes) set(i int, v vec) {
	if l.mask == nil {
		VMOVUPS(v, l.at(i))
	} else {
		VMASKMOVPS(v, l.mask, l.at(i))
	}
}

func (lanes) k(i int) vec { return broadcast(element("k", i)) }

func element(array string, i int) Mem {
	resolved, err := Param(array).Index(i).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func beginMap(name string) {
	TEXT(name+"AVX2", NOSPLIT, "func(x [4]*float32, stride [4]int, rows, cols int, k [8]float32)")
	Pragma("noescape")
}

// writeMap writes a kernel of type mapFunc.
func writeMap(name string, operands int, body func(l lanes)) {
	beginMap(name)
	loopOverBlock(operands, body)
	RET()
}

func loopOverBlock(operands int, body func(l lanes)) {
	l := lanes{index: GP64()}
	for i := range operands {
		l.operands = append(l.operands, Load(Param("x").Index(i), GP64()))
	}
	rows, whole, rest := param("rows"), param("cols"), param("cols")
	ANDQ(I8(-8), whole)
	ANDQ(U8(7), rest)

	Label("row")
	XORQ(l.index, l.index)
	TESTQ(whole, whole)
	JZ(LabelRef("rest"))
	Label("eight")
	body(l)
	ADDQ(U8(8), l.index)
	CMPQ(l.index, whole)
	JL(LabelRef("eight"))

	Label("rest")
	TESTQ(rest, rest)
	JZ(LabelRef("next"))
	l.mask = avx2{single}.mask(rest)
	body(l)

	Label("next")
	for i, operand := range l.operands {
		ADDQ(element("stride", i), operand)
	}
	DECQ(rows)
	JNZ(LabelRef("row"))
	VZEROUPPER()
}

// writeMaps writes the kernels whose formulas stand beside kernel.Func.
func writeMaps() {
	writeMap("fill", 1, func(l lanes) { l.set(0, l.k(0)) })
	writeMap("copy", 2, func(l lanes) { l.set(0, l.x(1)) })
	writeMap("add", 3, func(l lanes) { l.set(0, add(l.x(1), l.x(2))) })
	writeMap("sub", 3, func(l lanes) { l.set(0, sub(l.x(1), l.x(2))) })
	writeMap("mul", 3, func(l lanes) { l.set(0, mul(l.x(1), l.x(2))) })
	writeMap("div", 3, func(l lanes) { l.set(0, div(l.x(1), l.x(2))) })
	writeMap("affine", 2, func(l lanes) { l.set(0, fma(l.k(0), l.x(1), l.k(1))) })
	writeMap("blend", 3, func(l lanes) { l.set(0, fma(l.k(0), l.x(1), mul(l.k(1), l.x(2)))) })
	writeMap("gate", 3, func(l lanes) {
		x, zero := l.x(1), num(0)
		l.set(0, choose(compare(l.x(2), atMost, zero), fma(l.k(0), x, zero), x))
	})
	writeMap("max", 3, func(l lanes) { l.set(0, maximum(l.x(1), l.x(2))) })
	writeMap("mark", 3, func(l lanes) { l.set(0, choose(compare(l.x(1), equal, l.x(2)), l.k(0), l.x(0))) })
	writeMap("route", 4, func(l lanes) { l.set(0, add(l.x(3), and(l.x(1), compare(l.x(2), equal, l.k(0))))) })
	writeMap("exp", 2, func(l lanes) { l.set(0, exp(l.x(1))) })
	writeMap("sigmoid", 2, func(l lanes) { l.set(0, div(num(1), add(exp(sub(num(0), l.x(1))), num(1)))) })
	writeMap("tanh", 2, func(l lanes) { l.set(0, tanh(l.x(1))) })
	writeMap("normalCDF", 2, func(l lanes) { l.set(0, normalCDF(l.x(1))) })
}

// maximum is NaN if either is.
func maximum(a, b vec) vec { return or(larger(a, b), compare(a, unordered, a)) }

// tanh uses Taylor's series near 0, where 1 − 2/(e²ˣ + 1) would cancel.
func tanh(x vec) vec {
	size := abs(x)
	far := sub(num(1), div(num(2), add(exp(add(size, size)), num(1))))
	near := mul(size, polynomial(mul(x, x), 1, -1./3, 2./15, -17./315, 62./2835, -1382./155925))
	return or(choose(compare(size, less, num(0.35)), near, far), sign(x))
}

// normalCDF is right to 2e-7, by Abramowitz and Stegun's formula 7.1.26.
func normalCDF(x vec) vec {
	t := div(num(1), fma(abs(x), num(0.3275911/math.Sqrt2), num(1)))
	series := polynomial(t, 0, 0.254829592/2, -0.284496736/2, 1.421413741/2, -1.453152027/2, 1.061405429/2)
	tail := mul(series, exp(mul(mul(x, x), num(-0.5))))
	return choose(x, tail, sub(num(1), tail))
}
