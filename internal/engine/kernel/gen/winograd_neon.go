package main

import (
	"fmt"
	"math"
	"strings"
)

// neonBlockLanes is the width of a block, which takes a pair of registers.
const neonBlockLanes = 8

// writeWinogradNEON writes the kernels of Winograd's convolution for arm64. They sum as those of x86-64 do.
func writeWinogradNEON() {
	var code, stubs strings.Builder
	code.WriteString(generatedHeader + "#include \"textflag.h\"\n")
	s := neon{&code, 32}
	declare := func(name, signature string, arguments int) string {
		name += s.name()
		fmt.Fprintf(&stubs, "\n//go:noescape\nfunc %s%s\n", name, strings.TrimPrefix(signature, "func"))
		fmt.Fprintf(&code, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*arguments)
		return name
	}
	list := listWinograd(s.name(), neonBlockLanes, func(t transform) string {
		defer s.pass(t)
		return declare("pass"+t.name, passSignature, 16)
	}, func(blocks int, transposed bool) string {
		defer s.batch(blocks, transposed)
		return declare(batchName(blocks, transposed), batchSignature, 14)
	})
	writeFile("winograd_arm64.s", code.String())
	writeGo("winograd_arm64.go", list+stubs.String())
}

// pass has the output lines in R0 … R5 and the input lines in R6 … R12. V0 … V13 are the inputs,
// V14 and V15 the sum, V16 … the coefficients, and V31 is zero.
func (s neon) pass(t transform) {
	const sum, firstFactor, zero = 14, 16, 31
	factors := map[float32]int{}
	for i, size := range t.magnitudes() {
		factors[size] = firstFactor + i
		s.do("MOVW $%d, R20; VDUP R20, V%d.S4", math.Float32bits(size), factors[size])
	}
	s.zero(zero)
	for i := range t.matrix {
		s.do("MOVD dst_%d+%d(FP), R%d", i, 8*i, i)
	}
	for i := range t.matrix[0] {
		s.do("MOVD src_%d+%d(FP), R%d", i, 8*(7+i), 6+i)
	}
	s.do("MOVD at+112(FP), R13; MOVD n+120(FP), R14; vector:; LDPW.P 8(R13), (R15, R19)")
	for i := range t.matrix[0] {
		s.do("ADD R19<<2, R%d, R20; VLD1 (R20), %s", 6+i, vectorList(2*i, 2))
	}
	for i := range t.matrix {
		for half := range 2 {
			s.combination(sum+half, t.terms(i), half, factors)
			if t.relu {
				s.word(maxEach, "FMAX", sum+half, sum+half, zero)
			}
		}
		s.do("ADD R15<<2, R%d, R20; VST1 %s, (R20)", i, vectorList(sum, 2))
	}
	s.do("SUB $1, R14; CBNZ R14, vector; RET")
}

// combination sets a register to a sum of terms, from the first or second register of each input.
func (s neon) combination(sum int, terms []coefficient, half int, factors map[float32]int) {
	if terms[0].value != 1 {
		s.zero(sum)
	}
	for i, c := range terms {
		switch input := 2*c.input + half; {
		case c.value == 1 && i == 0:
			s.do("VMOV V%d.B16, V%d.B16", input, sum)
		case c.value == 1:
			s.word(faddLanes, "FADD", sum, sum, input)
		case c.value > 0:
			s.do("VFMLA V%d.S4, V%d.S4, V%d.S4", input, factors[c.value], sum)
		default:
			s.do("VFMLS V%d.S4, V%d.S4, V%d.S4", input, factors[-c.value], sum)
		}
	}
}

// batch has a tile's C, A and B in R12, R13 and R14. V0 … V23 are its sums, V24 … V29 a row of B, and
// V30 and V31 serve in turn for elements of A. It leaves fetching ahead to the processor.
func (s neon) batch(blocks int, transposed bool) {
	const left, blockBytes = 30, 4 * neonBlockLanes
	rows, width := blockRows(neonBlockLanes, blocks), 2*blocks
	rowStep, termStep := blockBytes, 4
	if transposed {
		rowStep, termStep = termStep, rowStep
	}
	s.arguments("c:R0 a:R1 b:R2 at:R3 n:R4 depth:R5 cBlock:R6 aBlock:R7 bBlock:R8 accumulate:R9")
	s.do("tile:; LDPW.P 8(R3), (R12, R13); MOVWU.P 4(R3), R14; ADD R12<<2, R0, R12; ADD R13<<2, R1, R13; ADD R14<<2, R2, R14")
	for sum := range rows * width {
		s.zero(sum)
	}
	s.do("MOVD $0, R15; term:; MOVD R14, R20")
	for j := range blocks {
		s.do("VLD1.P (R20)(R8), %s", vectorList(firstRight+2*j, 2))
	}
	for i := range rows {
		s.do("FMOVS %d(R13), F%d", i*rowStep, left+i%2)
		for j := range width {
			s.word(fmlaByLane, "FMLA by lane 0 of", i*width+j, firstRight+j, left+i%2)
		}
	}
	s.do("ADD $%d, R13; ADD $%d, R14; ADD $1, R15", termStep, blockBytes)
	if !transposed { // At the end of a block, go on to the same row of the next.
		s.do("TST $%d, R15; BNE 3(PC); ADD R7, R13; SUB $%d, R13", neonBlockLanes-1, blockBytes)
	}
	s.do("CMP R5, R15; BNE term")
	for j := range blocks {
		s.do("MOVD R12, R20; ADD R6, R12")
		for i := range rows {
			sum := i*width + 2*j
			s.do("CBZ R9, 4(PC); VLD1 (R20), %s", vectorList(left, 2))
			s.word(faddLanes, "FADD", sum, sum, left)
			s.word(faddLanes, "FADD", sum+1, sum+1, left+1)
			s.do("VST1.P %s, %d(R20)", vectorList(sum, 2), blockBytes)
		}
	}
	s.do("SUB $1, R4; CBNZ R4, tile; RET")
}
