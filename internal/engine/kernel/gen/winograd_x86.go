package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// writeWinograd writes the kernels of Winograd's convolution for AVX2 and AVX-512. Their contracts are
// in package kernel, in transform.go and batch.go.
func writeWinograd() {
	list := ""
	for _, s := range []isa{avx2{single}, avx512{single}} {
		list += listWinograd(s.name(), s.bytes()/4,
			func(t transform) string { return writePass(s, t) },
			func(blocks int, transposed bool) string { return writeBatch(s, blocks, transposed) })
	}
	writeGo("winograd_list_amd64.go", list)
	writeTransformMatrices()
}

func pointers(name string, n int) (all []Register) {
	for i := range n {
		all = append(all, Load(Param(name).Index(i), GP64()))
	}
	return all
}

func writePass(s isa, t transform) string {
	name := "pass" + t.name + s.name()
	TEXT(name, NOSPLIT, passSignature)
	Pragma("noescape")
	factors := map[float32]Register{}
	for _, size := range t.magnitudes() {
		word, narrow := GP32(), XMM()
		MOVL(U32(math.Float32bits(size)), word)
		VMOVD(word, narrow)
		factors[size] = s.vector()
		VBROADCASTSS(narrow, factors[size])
	}
	dst, src := pointers("dst", len(t.matrix)), pointers("src", len(t.matrix[0]))
	at, offset := param("at"), GP64()

	Label("vector")
	MOVL(Mem{Base: at, Disp: 4}, offset.As32())
	var inputs []Register
	for _, line := range src {
		inputs = append(inputs, s.vector())
		VMOVUPS(Mem{Base: line, Index: offset, Scale: 4}, inputs[len(inputs)-1])
	}
	MOVL(Mem{Base: at}, offset.As32())
	for i, line := range dst {
		sum := s.vector()
		terms := t.terms(i)
		if terms[0].value == 1 {
			VMOVAPS(inputs[terms[0].input], sum)
			terms = terms[1:]
		} else {
			s.zero(sum)
		}
		for _, c := range terms {
			switch {
			case c.value == 1:
				VADDPS(inputs[c.input], sum, sum)
			case c.value > 0:
				VFMADD231PS(inputs[c.input], factors[c.value], sum)
			default:
				VFNMADD231PS(inputs[c.input], factors[-c.value], sum)
			}
		}
		if t.relu {
			zero := s.vector()
			s.zero(zero)
			VMAXPS(sum, zero, sum) // In this order a NaN comes through.
		}
		VMOVUPS(sum, Mem{Base: line, Index: offset, Scale: 4})
	}
	ADDQ(U8(8), at)
	DECQ(slot("n"))
	JNZ(LabelRef("vector"))
	VZEROUPPER()
	RET()
	return name
}

func writeBatch(s isa, blocks int, transposed bool) string {
	name := batchName(blocks, transposed) + s.name()
	TEXT(name, NOSPLIT, batchSignature)
	Pragma("noescape")
	lanes := s.bytes() / 4
	at, bBlock, ahead, pace := param("at"), param("bBlock"), pointers("ahead", 2), pointers("pace", 2)
	start := func(name string, index int) Register {
		p, offset := param(name), GP64()
		MOVL(Mem{Base: at, Disp: 4 * index}, offset.As32())
		LEAQ(Mem{Base: p, Index: offset, Scale: 4}, p)
		return p
	}

	Label("tile")
	sums := make([][]Register, blockRows(lanes, blocks))
	for i := range sums {
		for range blocks {
			sum := s.vector()
			s.zero(sum)
			sums[i] = append(sums[i], sum)
		}
	}
	a, b, left := start("a", 1), start("b", 2), param("depth")
	terms := func(count Register, rowStep, termStep int) {
		Label("term")
		outerProduct(s, sums, Mem{Base: a}, rowStep, b, bBlock)
		for i, p := range ahead {
			PREFETCHT1(Mem{Base: p})
			ADDQ(pace[i], p)
		}
		ADDQ(U8(termStep), a)
		ADDQ(U8(s.bytes()), b)
		DECQ(count)
		JNZ(LabelRef("term"))
	}
	if transposed {
		terms(left, 4, s.bytes())
	} else { // The terms run along a row of A, and so through its blocks.
		count := GP64()
		Label("block")
		MOVQ(U32(lanes), count)
		CMPQ(left, count)
		CMOVQLT(left, count)
		terms(count, s.bytes(), 4)
		ADDQ(slot("aBlock"), a)
		SUBQ(U8(s.bytes()), a)
		SUBQ(U8(lanes), left)
		JG(LabelRef("block"))
	}

	c, cBlock := start("c", 0), param("cBlock")
	each := func(visit func(sum Register, place Mem)) {
		for i, row := range sums {
			for j, sum := range row {
				visit(sum, block(c, cBlock, j).Offset(i*s.bytes()))
			}
		}
	}
	CMPQ(slot("accumulate"), U8(0))
	JE(LabelRef("store"))
	each(func(sum Register, place Mem) { VADDPS(place, sum, sum) })
	Label("store")
	each(func(sum Register, place Mem) { VMOVUPS(sum, place) })
	ADDQ(U8(12), at)
	DECQ(slot("n"))
	JNZ(LabelRef("tile"))
	VZEROUPPER()
	RET()
	return name
}

// block returns the address of block 0, 1 or 2.
func block(base, stride Register, j int) Mem {
	if j == 0 {
		return Mem{Base: base}
	}
	return Mem{Base: base, Index: stride, Scale: uint8(j)}
}

// outerProduct adds a column of A times a row of B to the sums.
func outerProduct(s isa, sums [][]Register, a Mem, rowStep int, b, bBlock Register) {
	var right []Register
	for j := range sums[0] {
		right = append(right, s.vector())
		VMOVUPS(block(b, bBlock, j), right[j])
	}
	for i, row := range sums {
		if _, embeds := s.(avx512); embeds && len(row) == 1 {
			VFMADD231PS_BCST(a.Offset(i*rowStep), right[0], row[0])
			continue
		}
		left := s.vector()
		VBROADCASTSS(a.Offset(i*rowStep), left)
		for j, sum := range row {
			VFMADD231PS(left, right[j], sum)
		}
	}
}
