package main

import (
	"fmt"
	"slices"
)

// A neon writes kernels for arm64.
//
// R0 … R8 point to the operands' rows. R10 is the column and R11 the length of a row's whole vectors, R12 that
// of the row, all in bytes. R13 counts the rows. NEON has no masks, so the ragged end of a row goes through
// lane 0, one element at a time.
type neon struct{ assembler }

const neonSpare = 31 // the vector register for results on their way

// A word is an instruction that Go's assembler has no name for, in its form for four float32 lanes.
type word struct {
	name string
	code int
}

var neonWords = map[opcode]word{
	opAdd: {"FADD", 0x4E20D400}, opSub: {"FSUB", 0x4EA0D400}, opMul: {"FMUL", 0x6E20DC00}, opDiv: {"FDIV", 0x6E20FC00},
	opSmaller: {"FMIN", 0x4EA0F400}, opLarger: {"FMAX", 0x4E20F400},
	opSqrt: {"FSQRT", 0x6EA1F800}, opToFloat: {"SCVTF", 0x4E21D800}, opToNearestInt: {"FCVTNS", 0x4E21A800},
}

// neonPredicates compare b with a.
var neonPredicates = map[int]word{equal: {"FCMEQ", 0x4E20E400}, less: {"FCMGT", 0x6EA0E400}, atMost: {"FCMGE", 0x6E20E400}}

// neonFormats take the second argument or the length of a shift, then the first argument and the result.
var neonFormats = map[opcode]string{
	opAnd: "VAND V%d.B16, V%d.B16, V%d.B16", opOr: "VORR V%d.B16, V%d.B16, V%d.B16", opXor: "VEOR V%d.B16, V%d.B16, V%d.B16",
	opAddInt: "VADD V%d.S4, V%d.S4, V%d.S4", opSubInt: "VSUB V%d.S4, V%d.S4, V%d.S4",
	opShiftLeft: "VSHL $%d, V%d.S4, V%d.S4", opShiftRight: "VUSHR $%d, V%d.S4, V%d.S4",
}

func (s *neon) name() string { return "NEON" }
func (s *neon) text() string { return s.String() }

func (s *neon) write(k kernel) {
	p := compile(k, neonSpare)
	s.begin(k, 0)
	if k.flush {
		s.do("MRS FPCR, R15; ORR $0x1000000, R15, R14; MSR R14, FPCR")
	}
	s.do("MOVD %s, R12; LSL $2, R12; AND $-16, R12, R11", k.cols())
	for i, operand := range p.operands {
		s.do("MOVD %s, R%d", k.pointer(operand), i)
	}
	s.instructions(k, p, p.prologue, false)

	s.do("block:; MOVD %s, R13", k.rows())
	s.do("row:; MOVD $0, R10; CBZ R11, rest; whole:")
	s.instructions(k, p, p.body, false)
	s.do("ADD $16, R10; CMP R11, R10; BLT whole")
	s.do("rest:; CMP R12, R10; BEQ next")
	s.instructions(k, p, p.body, true)
	s.do("ADD $4, R10; B rest; next:")
	for i, operand := range p.operands {
		s.do("MOVD %s, R14; ADD R14, R%d", k.stride(operand), i)
	}
	s.do("SUB $1, R13; CBNZ R13, row")
	if k.stacked {
		for i, operand := range p.operands {
			s.do("MOVD %s, R14; ADD R14, R%d", k.gap(operand), i)
		}
		s.do("MOVD %s, R14; SUB $1, R14; MOVD R14, %[1]s; CBNZ R14, block", k.blocks())
	}
	if k.flush {
		s.do("MSR R15, FPCR")
	}
	s.do("RET")
}

func (s *neon) instructions(k kernel, p program, code []instruction, oneLane bool) {
	for _, in := range code {
		pointer := slices.Index(p.operands, in.n)
		switch in.op {
		case opLoad:
			if oneLane {
				s.do("FMOVS (R%d)(R10), F%d", pointer, in.result)
			} else {
				s.do("WORD $0x%08x // FMOVQ (R%d)(R10), F%d", 0x3CEA6800|pointer<<5|in.result, pointer, in.result)
			}
		case opLoadOfRow:
			s.do("VLD1R (R%d), [V%d.S4]", pointer, in.result)
		case opStore:
			if oneLane {
				s.do("FMOVS F%d, (R%d)(R10)", in.args[0], pointer)
			} else {
				s.do("WORD $0x%08x // FMOVQ F%d, (R%d)(R10)", 0x3CAA6800|pointer<<5|in.args[0], in.args[0], pointer)
			}
		case opConstant:
			s.do("MOVD $0x%08x, R14; VDUP R14, V%d.S4", in.n, in.result)
		case opCoefficient:
			s.do("MOVWU %s, R14; VDUP R14, V%d.S4", k.coefficient(in.n), in.result)
		case opShiftLeft, opShiftRight:
			s.do(neonFormats[in.op], in.n, in.args[0], in.result)
		case opShiftRightSigned:
			s.word(word{fmt.Sprintf("SSHR $%d,", in.n), 0x4F000400 | (64-in.n)<<16}, in.result, in.args[0])
		case opAnd, opOr, opXor, opAddInt, opSubInt:
			s.do(neonFormats[in.op], in.args[1], in.args[0], in.result)
		case opFMA:
			s.fma(in.result, in.args[0], in.args[1], in.args[2])
		case opWhere:
			s.word(neonPredicates[in.n], neonSpare, in.args[1], in.args[0])
			s.choose(in.result, in.args[2], in.args[3])
		default:
			s.word(neonWords[in.op], in.result, in.args...)
		}
	}
}

// word writes an instruction of one or two arguments by its code.
func (s *neon) word(w word, result int, args ...int) {
	for i, r := range slices.Backward(args) {
		w.code |= r << [2]int{5, 16}[i]
		w.name += fmt.Sprintf(" V%d,", r)
	}
	s.do("WORD $0x%08x // %s V%d", w.code|result, w.name, result)
}

func (s *neon) copy(from, to int) {
	if from != to {
		s.do("VMOV V%d.B16, V%d.B16", from, to)
	}
}

// fma writes result = a·b + c, by an instruction that adds to its result.
func (s *neon) fma(result, a, b, c int) {
	sum := result
	if result != c && (result == a || result == b) {
		sum = neonSpare
	}
	s.copy(c, sum)
	s.do("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, sum)
	s.copy(sum, result)
}

// choose writes result = yes where the spare register's bits are set, and else no.
func (s *neon) choose(result, yes, no int) {
	if result == yes {
		s.do("VBIF V%d.B16, V%d.B16, V%d.B16", neonSpare, no, result)
		return
	}
	s.copy(no, result)
	s.do("VBIT V%d.B16, V%d.B16, V%d.B16", neonSpare, yes, result)
}
