package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A precision holds the instructions that differ between float32 and float64.
type precision struct {
	bits      string
	size      int
	broadcast func(...Op)
	fma       func(...Op)
	add       func(...Op)
	max       func(...Op)
	move      func(...Op)
	moveZero  func(src, mask, dst Op)
}

var (
	single = precision{"32", 4, VBROADCASTSS, VFMADD231PS, VADDPS, VMAXPS, VMOVUPS, VMOVUPS_Z}
	double = precision{"64", 8, VBROADCASTSD, VFMADD231PD, VADDPD, VMAXPD, VMOVUPD, VMOVUPD_Z}
)

// An isa is an instruction set at one precision, as a matrix tile needs it.
type isa interface {
	name() string
	element() precision
	bytes() int         // in a vector
	vectors() int       // across the widest tile
	sparseVectors() int // across the widest panel of a sparse product
	vector() VecVirtual
	zero(v Register)
	// mask selects the first n elements of a vector, 0 < n ≤ all.
	mask(n Register) Register
	loadMasked(src Mem, mask, dst Register)
	storeMasked(src, mask Register, dst Mem)
}

type avx2 struct{ precision }

func (s avx2) name() string       { return "F" + s.bits + "AVX2" }
func (s avx2) element() precision { return s.precision }
func (avx2) bytes() int           { return 32 }
func (avx2) vectors() int         { return 2 }
func (avx2) sparseVectors() int   { return 13 }
func (avx2) vector() VecVirtual   { return YMM() }
func (avx2) zero(v Register)      { VXORPS(v, v, v) }

// onesThenZeros is 32 bytes of ones and 32 of zeros; a mask is a window on it.
var onesThenZeros *Mem

func (s avx2) mask(n Register) Register {
	if onesThenZeros == nil {
		table := GLOBL("onesThenZeros", RODATA|NOPTR)
		const ones = 1<<64 - 1
		for i, word := range []U64{ones, ones, ones, ones, 0, 0, 0, 0} {
			DATA(8*i, word)
		}
		onesThenZeros = &table
	}
	table, back, mask := GP64(), GP64(), YMM()
	LEAQ(*onesThenZeros, table)
	MOVQ(n, back)
	NEGQ(back)
	VMOVDQU(Mem{Base: table, Index: back, Scale: uint8(s.size), Disp: 32}, mask)
	return mask
}

func (avx2) loadMasked(src Mem, mask, dst Register)  { VMASKMOVPS(src, mask, dst) }
func (avx2) storeMasked(src, mask Register, dst Mem) { VMASKMOVPS(src, mask, dst) }

type avx512 struct{ precision }

func (s avx512) name() string       { return "F" + s.bits + "AVX512" }
func (s avx512) element() precision { return s.precision }
func (avx512) bytes() int           { return 64 }
func (avx512) vectors() int         { return 4 }
func (avx512) sparseVectors() int   { return 7 }
func (avx512) vector() VecVirtual   { return ZMM() }
func (avx512) zero(v Register)      { VPXORD(v, v, v) }

func (avx512) mask(n Register) Register {
	bits, mask := GP64(), K()
	XORQ(bits, bits)
	BTSQ(n, bits)
	DECQ(bits)
	KMOVW(bits.As32(), mask)
	return mask
}

func (s avx512) loadMasked(src Mem, mask, dst Register)  { s.moveZero(src, mask, dst) }
func (s avx512) storeMasked(src, mask Register, dst Mem) { s.move(src, mask, dst) }

// param loads an argument into a new register.
func param(name string) Register { return Load(Param(name), GP64()) }

// slot is the place of an argument in the frame, where it may be changed.
func slot(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}
