package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	tileRows = 6
	unroll   = 4
)

// writeTiles writes a tile of every shape, the packers, the sparse kernels of the first
// precision, and a Go file that lists them. The contracts are in package kernel.
func writeTiles(sets ...isa) {
	var list strings.Builder
	for _, s := range sets {
		listTiles(&list, s.name(), s.bytes()/s.element().size, s.vectors(),
			func(vectors int) string { return writePack(s, vectors, false) },
			func(rows, vectors int) string { return writeTile(s, rows, vectors) })
	}
	s := sets[0]
	fmt.Fprintf(&list, "\nvar sparse%s = []sparseColumn{\n", s.name())
	for vectors := 1; vectors <= s.sparseVectors(); vectors++ {
		fmt.Fprintf(&list, "{%s, %s},\n", writePack(s, vectors, true), writeCombine(s, vectors))
	}
	list.WriteString("}\n")
	writeGo(strings.ToLower(s.name()[3:])+"_list_amd64.go", list.String())
}

// writeTile writes the kernel for a stack of tiles, each of rows × vectors sums.
func writeTile(s isa, rows, vectors int) string {
	name := fmt.Sprintf("tile%dx%d%s", rows, vectors, s.name())
	TEXT(name, NOSPLIT, tileSignature)
	Pragma("noescape")

	Label("tile")
	sums := make([][]Register, rows)
	for i := range sums {
		for range vectors {
			sum := s.vector()
			s.zero(sum)
			sums[i] = append(sums[i], sum)
		}
	}
	accumulate(s, sums)

	finishAny(s, sums)
	ADDQ(U8(8*rows), slot("rows"))
	DECQ(slot("tiles"))
	JNZ(LabelRef("tile"))
	VZEROUPPER()
	RET()
	return name
}

// accumulate adds a[rows[i] + cols[p]]·b[p, j] to sums[i][j] for every p.
func accumulate(s isa, sums [][]Register) {
	e := s.element()
	a, offsets := param("a"), param("rows")
	starts := make([]Register, len(sums))
	for i := range starts {
		starts[i] = GP64()
		MOVQ(Mem{Base: offsets, Disp: 8 * i}, starts[i])
		LEAQ(Mem{Base: a, Index: starts[i], Scale: uint8(e.size)}, starts[i])
	}
	cols, left, b := param("cols"), param("k"), param("b")
	advance := func(terms int) {
		for p := range terms {
			term(s, sums, starts, Mem{Base: cols, Disp: 8 * p}, Mem{Base: b, Disp: p * len(sums[0]) * s.bytes()})
		}
		ADDQ(U8(8*terms), cols)
		ADDQ(U32(terms*len(sums[0])*s.bytes()), b)
	}

	// The tall tiles do nearly all the work, and are unrolled.
	if len(sums) >= tileRows-1 {
		SUBQ(U8(unroll), left)
		JL(LabelRef("rest"))
		Label("unrolled")
		advance(unroll)
		SUBQ(U8(unroll), left)
		JGE(LabelRef("unrolled"))
		Label("rest")
		ADDQ(U8(unroll), left)
		JZ(LabelRef("summed"))
	}
	Label("sum")
	advance(1)
	DECQ(left)
	JNZ(LabelRef("sum"))
	Label("summed")
}

// term adds the outer product of a column of A and a row of B.
func term(s isa, sums [][]Register, starts []Register, offset, b Mem) {
	e, col := s.element(), GP64()
	MOVQ(offset, col)
	right := make([]Register, len(sums[0]))
	for j := range right {
		right[j] = s.vector()
		e.move(b.Offset(j*s.bytes()), right[j])
	}
	for i, row := range sums {
		left := s.vector()
		e.broadcast(Mem{Base: starts[i], Index: col, Scale: uint8(e.size)}, left)
		for j, sum := range row {
			e.fma(left, right[j], sum)
		}
	}
}

// finishAny finishes a tile whose last vector may be whole or ragged.
func finishAny(s isa, sums [][]Register) {
	last := param("last")
	CMPQ(last, U8(s.bytes()/s.element().size))
	JNE(LabelRef("ragged"))
	finish(s, sums, nil, "whole")
	JMP(LabelRef("next"))
	Label("ragged")
	finish(s, sums, s.mask(last), "ragged")
	Label("next")
}

// finish adds the addend, applies ReLU and stores a tile. The mask, if there is
// one, applies to the last vector of each row.
func finish(s isa, sums [][]Register, mask Register, label string) {
	e := s.element()
	walk := func(base Register, stride string, visit func(sum Register, at Mem, masked bool)) {
		for _, row := range sums {
			for j, sum := range row {
				visit(sum, Mem{Base: base, Disp: j * s.bytes()}, mask != nil && j == len(row)-1)
			}
			ADDQ(slot(stride), base)
		}
	}

	add := param("add")
	TESTQ(add, add)
	JZ(LabelRef(label + "Added"))
	walk(add, "addStride", func(sum Register, at Mem, masked bool) {
		if !masked {
			e.add(at, sum, sum)
			return
		}
		addend := s.vector()
		s.loadMasked(at, mask, addend)
		e.add(addend, sum, sum)
	})
	MOVQ(add, slot("add"))

	Label(label + "Added")
	CMPQ(slot("relu"), U8(0))
	JE(LabelRef(label + "Store"))
	zero := s.vector()
	s.zero(zero)
	for _, row := range sums {
		for _, sum := range row {
			e.max(sum, zero, sum) // in this order a NaN comes through
		}
	}

	Label(label + "Store")
	c := param("c")
	walk(c, "cStride", func(sum Register, at Mem, masked bool) {
		if masked {
			s.storeMasked(sum, mask, at)
		} else {
			e.move(sum, at)
		}
	})
	MOVQ(c, slot("c"))
}

// writePack writes the kernel that copies k rows of a panel side by side, and
// if asked puts their sum after them.
func writePack(s isa, vectors int, summed bool) string {
	name := fmt.Sprintf("pack%d%s", vectors, s.name())
	var sums []Register
	if summed {
		name = fmt.Sprintf("packSummed%d%s", vectors, s.name())
		for range vectors {
			sums = append(sums, s.vector())
		}
	}
	TEXT(name, NOSPLIT, packSignature)
	Pragma("noescape")
	dst, src, stride, k := param("dst"), param("src"), param("stride"), param("k")
	mask := s.mask(param("last"))
	for _, sum := range sums {
		s.zero(sum)
	}
	Label("row")
	for j := range vectors {
		v, from := s.vector(), Mem{Base: src, Disp: j * s.bytes()}
		if from.Disp%64 == 0 {
			PREFETCHT0(Mem{Base: src, Index: stride, Scale: 8, Disp: from.Disp})
		}
		if j == vectors-1 {
			s.loadMasked(from, mask, v)
		} else {
			s.element().move(from, v)
		}
		s.element().move(v, Mem{Base: dst, Disp: j * s.bytes()})
		if summed {
			s.element().add(v, sums[j], sums[j])
		}
	}
	ADDQ(stride, src)
	ADDQ(U32(vectors*s.bytes()), dst)
	DECQ(k)
	JNZ(LabelRef("row"))
	for j, sum := range sums {
		s.element().move(sum, Mem{Base: dst, Disp: j * s.bytes()})
	}
	VZEROUPPER()
	RET()
	return name
}
