package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// writeCombine writes a kernel of type combineFunc. Each multiply-add reads its own
// vector of B, which the first cache delivers as fast as they are done.
func writeCombine(s isa, vectors int) string {
	name := fmt.Sprintf("combine%d%s", vectors, s.name())
	TEXT(name, NOSPLIT, "func(values *float32, places, counts *uint8, rows int, b *byte, bStride int, carry, c *byte, "+
		"cStride int, add *byte, addStride, last, relu int)")
	Pragma("noescape")
	e := s.element()
	values, places, counts := param("values"), param("places"), param("counts")
	b, stride, carry := param("b"), param("bStride"), param("carry")
	sums := make([]Register, vectors)

	Label("row")
	term := GP64() // counts up to 0
	MOVBQZX(Mem{Base: counts}, term)
	LEAQ(Mem{Base: values, Index: term, Scale: 4}, values)
	ADDQ(term, places)
	NEGQ(term)
	for j := range sums {
		sums[j] = s.vector()
		s.zero(sums[j])
	}
	TESTQ(carry, carry)
	JZ(LabelRef("term"))
	for j, sum := range sums {
		e.move(Mem{Base: carry, Disp: j * s.bytes()}, sum)
	}
	ADDQ(U32(vectors*s.bytes()), carry)

	Label("term")
	row, value := GP64(), s.vector()
	MOVBQZX(Mem{Base: places, Index: term, Scale: 1}, row)
	IMULQ(stride, row)
	ADDQ(b, row)
	e.broadcast(Mem{Base: values, Index: term, Scale: 4}, value)
	for j, sum := range sums {
		e.fma(Mem{Base: row, Disp: j * s.bytes()}, value, sum)
	}
	INCQ(term)
	JNZ(LabelRef("term"))

	finishAny(s, [][]Register{sums})
	INCQ(counts)
	DECQ(slot("rows"))
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
	return name
}

const listSignature = "func(values *float32, places, counts *uint8, a *float32, stride, rows, cols int, shifts *float32, closing int)"

// writeList writes the AVX2 kernel of type listFunc.
func writeList() {
	// Entry m has the places of m's set bits, a byte for each.
	table := GLOBL("setBits", RODATA|NOPTR)
	for m := range 256 {
		entry := 0
		for bit := 7; bit >= 0; bit-- {
			if m>>bit&1 == 1 {
				entry = entry<<8 | bit
			}
		}
		DATA(8*m, U64(entry))
	}

	TEXT("listAVX2", NOSPLIT, listSignature)
	Pragma("noescape")
	values, places, a := param("values"), param("places"), param("a")
	entries, n, eights := GP64(), GP64(), GP64()
	LEAQ(table, entries)
	MOVQ(U64(0x0808080808080808), eights)
	whole, rest := param("cols"), param("cols")
	ANDQ(I8(-8), whole)
	ANDQ(U8(7), rest)
	tail := avx2{single}.mask(rest).(vec)

	Label("row")
	shift, col, first := broadcast(Mem{Base: param("shifts")}), GP64(), GP64()
	XORQ(n, n)
	XORQ(col, col)
	XORQ(first, first) // col, in every byte
	keep := func(x, wanted vec) {
		set, order, entry := GP64(), YMM(), GP64()
		VMOVMSKPS(wanted, set.As32())
		at := Mem{Base: entries, Index: set, Scale: 8}
		VPMOVZXBD(at, order)
		VPERMPS(sub(x, shift), order, order)
		VMOVUPS(order, Mem{Base: values, Index: n, Scale: 4})
		MOVQ(at, entry)
		ADDQ(first, entry)
		MOVQ(entry, Mem{Base: places, Index: n, Scale: 1})
		POPCNTQ(set, set)
		ADDQ(set, n)
	}
	ahead := rowAhead(a)
	x, source := YMM(), Mem{Base: a, Index: col, Scale: 4}
	TESTQ(whole, whole)
	JZ(LabelRef("rest"))
	Label("eight")
	PREFETCHT0(Mem{Base: ahead, Index: col, Scale: 4})
	VMOVUPS(source, x)
	keep(x, compare(x, unequal, shift))
	ADDQ(eights, first)
	ADDQ(U8(8), col)
	CMPQ(col, whole)
	JL(LabelRef("eight"))

	Label("rest")
	CMPQ(whole, slot("cols"))
	JE(LabelRef("close"))
	VMASKMOVPS(source, tail, x)
	keep(x, and(compare(x, unequal, shift), tail))

	closeRow(values, places, a, n, shift)
}

// writeWideList writes the AVX-512 kernel of type listFunc.
func writeWideList() {
	table := GLOBL("counting", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}

	TEXT("listAVX512", NOSPLIT, listSignature)
	Pragma("noescape")
	values, places, a := param("values"), param("places"), param("a")
	n, counting, sixteens := GP64(), ZMM(), ZMM()
	VMOVDQU32(table, counting)
	MOVQ(U32(16), n)
	VPBROADCASTD(n.As32(), sixteens)
	whole, rest := param("cols"), param("cols")
	ANDQ(I8(-16), whole)
	ANDQ(U8(15), rest)
	tail := avx512{single}.mask(rest)

	Label("row")
	shift, col, at := ZMM(), GP64(), ZMM()
	VBROADCASTSS(Mem{Base: param("shifts")}, shift)
	XORQ(n, n)
	XORQ(col, col)
	VMOVDQA32(counting, at)
	ahead := rowAhead(a)
	x, source, wanted := ZMM(), Mem{Base: a, Index: col, Scale: 4}, K()
	keep := func() {
		set, order := GP64(), ZMM()
		VSUBPS(shift, x, x)
		VCOMPRESSPS(x, wanted, x)
		VMOVUPS(x, Mem{Base: values, Index: n, Scale: 4})
		VMOVDQA32(at, order)
		VPCOMPRESSD(order, wanted, order)
		VPMOVDB(order, order.AsX())
		VMOVDQU(order.AsX(), Mem{Base: places, Index: n, Scale: 1})
		KMOVW(wanted, set.As32())
		POPCNTQ(set, set)
		ADDQ(set, n)
	}
	TESTQ(whole, whole)
	JZ(LabelRef("rest"))
	Label("sixteen")
	PREFETCHT0(Mem{Base: ahead, Index: col, Scale: 4})
	VMOVUPS(source, x)
	VCMPPS(U8(unequal), shift, x, wanted)
	keep()
	VPADDD(sixteens, at, at)
	ADDQ(U8(16), col)
	CMPQ(col, whole)
	JL(LabelRef("sixteen"))

	Label("rest")
	CMPQ(whole, slot("cols"))
	JE(LabelRef("close"))
	VMOVUPS_Z(source, tail, x)
	VCMPPS(U8(unequal), shift, x, tail, wanted)
	keep()
	closeRow(values, places, a, n, shift)
}

// rowAhead returns the address of a later row, to be prefetched. The rows are too short for the
// processor to see a stream in them, and may be in another core's cache.
func rowAhead(a Register) Register {
	ahead := param("stride")
	LEAQ(Mem{Base: a, Index: ahead, Scale: 8}, ahead)
	return ahead
}

// closeRow ends a list of n entries with the shift, and goes on to the next row or returns.
func closeRow(values, places, a Register, n GPVirtual, shift VecVirtual) {
	Label("close")
	VMOVSS(shift.AsX(), Mem{Base: values, Index: n, Scale: 4})
	closing := GP64()
	MOVQ(slot("closing"), closing)
	MOVB(closing.As8(), Mem{Base: places, Index: n, Scale: 1})
	INCQ(n)
	MOVB(n.As8(), Mem{Base: param("counts")})
	LEAQ(Mem{Base: values, Index: n, Scale: 4}, values)
	ADDQ(n, places)
	ADDQ(slot("stride"), a)
	ADDQ(U8(4), slot("shifts"))
	INCQ(slot("counts"))
	DECQ(slot("rows"))
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}
