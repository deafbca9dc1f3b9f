package main

import (
	"fmt"
	"strings"
)

// A neon writes the tiles of one precision for arm64. It writes text, as avo knows only x86.
//
// R0 … R5 point into the tile's rows of A. V0 … V23 are its sums, V24 … V27 a row of B,
// and V28 … V31 serve in turn for elements of A.
type neon struct {
	*strings.Builder
	bits int
}

const (
	neonVectors        = 4
	firstRight, spare  = 24, 28
	fmlaByLane         = 0x4F801000 // Go's assembler has no names for these three
	faddLanes, maxEach = 0x4E20D400, 0x4E20F400
)

func writeNEON() {
	var code, stubs, list strings.Builder
	code.WriteString(generatedHeader + "#include \"textflag.h\"\n")
	for _, bits := range []int{32, 64} {
		s := neon{&code, bits}
		declare := func(name, signature string, arguments int) string {
			name += s.name()
			fmt.Fprintf(&stubs, "\n//go:noescape\nfunc %s%s\n", name, strings.TrimPrefix(signature, "func"))
			fmt.Fprintf(&code, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*arguments)
			return name
		}
		listTiles(&list, s.name(), s.lanes(), neonVectors, func(vectors int) string {
			defer s.pack(vectors)
			return declare(fmt.Sprint("pack", vectors), packSignature, 5)
		}, func(rows, vectors int) string {
			defer s.tile(rows, vectors)
			return declare(fmt.Sprintf("tile%dx%d", rows, vectors), tileSignature, 12)
		})
	}
	writeFile("neon_arm64.s", code.String())
	writeGo("neon_arm64.go", list.String()+stubs.String())
}

func (s neon) name() string { return fmt.Sprintf("F%dNEON", s.bits) }
func (s neon) lanes() int   { return 128 / s.bits }
func (s neon) shift() int   { return 1 + s.bits/32 }
func (s neon) kind() string { return map[int]string{32: "S", 64: "D"}[s.bits] }

// do writes instructions, which semicolons part.
func (s neon) do(format string, args ...any) {
	for instruction := range strings.SplitSeq(fmt.Sprintf(format, args...), "; ") {
		if !strings.HasSuffix(instruction, ":") {
			s.WriteString("\t")
		}
		s.WriteString(instruction + "\n")
	}
}

// word writes an instruction by its code, with result d and operands n and m.
func (s neon) word(code int, name string, d, n, m int) {
	s.do("WORD $0x%08x // %s V%d, V%d, V%d", code|s.bits/64<<22|m<<16|n<<5|d, name, m, n, d)
}

// arguments loads the arguments that have a register, which follows the name.
func (s neon) arguments(names string) {
	for i, argument := range strings.Fields(names) {
		if name, register, ok := strings.Cut(argument, ":"); ok {
			s.do("MOVD %s+%d(FP), %s", name, 8*i, register)
		}
	}
}

func (s neon) zero(v int) { s.do("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", v) }

func vectorList(first, count int) string {
	var names []string
	for v := range count {
		names = append(names, fmt.Sprintf("V%d.B16", first+v))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// moveRow loads or stores vectors at R22. Of the last it moves R19 lanes, one by one unless that is all.
func (s neon) moveRow(load bool, first, count int) {
	move := func(registers string, bytes int) {
		if load {
			s.do("VLD1.P %d(R22), %s", bytes, registers)
		} else {
			s.do("VST1.P %s, %d(R22)", registers, bytes)
		}
	}
	s.do("CMP $%d, R19; BNE 3(PC)", s.lanes())
	move(vectorList(first, count), 16*count)
	s.do("B %d(PC)", min(count-1, 1)+3*s.lanes()-4)
	if count > 1 {
		move(vectorList(first, count-1), 16*(count-1))
	}
	for lane := range s.lanes() - 1 {
		if lane > 0 {
			s.do("CMP $%d, R19; BEQ %d(PC)", lane, 3*(s.lanes()-lane)-4)
		}
		move(fmt.Sprintf("V%d.%s[%d]", first+count-1, s.kind(), lane), s.bits/8)
	}
}

func (s neon) pack(vectors int) {
	s.arguments("dst:R0 src:R1 stride:R2 k:R3 last:R19")
	s.zero(vectors - 1)
	s.do("row:; MOVD R1, R22")
	s.moveRow(true, 0, vectors)
	s.do("VST1.P %s, %d(R0); ADD R2, R1; SUB $1, R3; CBNZ R3, row; RET", vectorList(0, vectors), 16*vectors)
}

func (s neon) tile(rows, vectors int) {
	s.arguments("a:R6 rows:R7 cols k b c:R11 cStride:R12 add:R13 addStride:R14 tiles:R15 last:R19 relu:R20")
	s.do("tile:")
	s.arguments("a rows cols:R8 k:R9 b:R10")
	for i := range rows {
		s.do("MOVD.P 8(R7), R%d; ADD R%[1]d<<%d, R6, R%[1]d", i, s.shift())
	}
	for sum := range rows * vectors {
		s.zero(sum)
	}

	s.do("term:; MOVD.P 8(R8), R21; VLD1.P %d(R10), %s", 16*vectors, vectorList(firstRight, vectors))
	for i := range rows {
		left := spare + i%4
		s.do("FMOV%s (R%d)(R21<<%d), F%d", s.kind(), i, s.shift(), left)
		for j := range vectors {
			s.word(fmlaByLane, "FMLA by lane 0 of", i*vectors+j, firstRight+j, left)
		}
	}
	s.do("SUB $1, R9; CBNZ R9, term; CBZ R13, added")
	s.finish(rows, vectors)
	s.do("SUB $1, R15; CBNZ R15, tile; RET")
}

// finish adds the addend, applies ReLU and stores a tile.
func (s neon) finish(rows, vectors int) {
	for i := range rows {
		s.do("MOVD R13, R22; ADD R14, R13")
		s.moveRow(true, firstRight, vectors)
		for j := range vectors {
			s.word(faddLanes, "FADD", i*vectors+j, i*vectors+j, firstRight+j)
		}
	}
	s.do("added:; CBZ R20, store")
	s.zero(spare)
	for sum := range rows * vectors {
		s.word(maxEach, "FMAX", sum, sum, spare) // a NaN comes through
	}
	s.do("store:")
	for i := range rows {
		s.do("MOVD R11, R22; ADD R12, R11")
		s.moveRow(false, i*vectors, vectors)
	}
}
