package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An x86 writes AVX2, or AVX-512 if it is wide.
//
// AX is the column, BX the number of columns in whole vectors, and CX counts the rows. The ragged end of
// a row is masked by Y14 or K1, and a comparison's result goes in Y15 or K2.
type x86 struct {
	assembler
	wide      bool
	constants map[int]bool
}

// ahead is how many bytes before its use a stream is fetched.
const ahead = 2048

var x86Pointers = []string{"SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "DX"}

// x86Names has the instructions that take their arguments in reverse, and then the result.
var x86Names = map[opcode]string{
	opAdd: "VADDPS", opSub: "VSUBPS", opMul: "VMULPS", opDiv: "VDIVPS", opSmaller: "VMINPS", opLarger: "VMAXPS",
	opAnd: "VPAND", opOr: "VPOR", opXor: "VPXOR", opAddInt: "VPADDD", opSubInt: "VPSUBD",
	opSqrt: "VSQRTPS", opToFloat: "VCVTDQ2PS", opToNearestInt: "VCVTPS2DQ",
	opShiftLeft: "VPSLLD", opShiftRight: "VPSRLD", opShiftRightSigned: "VPSRAD",
}

var x86Predicates = map[int]int{equal: 0x00, less: 0x11, atMost: 0x12}

// either returns what holds for this instruction set.
func either[T any](s *x86, avx2, avx512 T) T {
	if s.wide {
		return avx512
	}
	return avx2
}

func (s *x86) name() string        { return either(s, "AVX2", "AVX512") }
func (s *x86) vector(r int) string { return fmt.Sprint(either(s, "Y", "Z"), r) }

func (s *x86) text() string {
	var data strings.Builder
	for _, c := range slices.Sorted(maps.Keys(s.constants)) {
		fmt.Fprintf(&data, "\nDATA bits%08x<>+0(SB)/4, $0x%08[1]x\nGLOBL bits%08[1]x<>(SB), RODATA|NOPTR, $4\n", c)
	}
	if !s.wide { // A mask is a window on 32 bytes of ones and 32 of zeros.
		data.WriteString("\n")
		for i := range 4 {
			fmt.Fprintf(&data, "DATA onesThenZeros<>+%d(SB)/8, $-1\n", 8*i)
		}
		data.WriteString("GLOBL onesThenZeros<>(SB), RODATA|NOPTR, $64\n")
	}
	return data.String() + s.String()
}

func (s *x86) write(k kernel) {
	p, lanes := compile(k, either(s, 14, 32)), either(s, 8, 16)
	frame := 0
	if k.flush {
		frame = 8
	}
	s.begin(k, frame)
	if k.flush {
		s.do("VSTMXCSR (SP); MOVL (SP), AX; ORL $0x8040, AX; MOVL AX, 4(SP); VLDMXCSR 4(SP)")
	}
	s.do("MOVQ %s, BX; MOVQ BX, CX; ANDQ $-%d, BX; ANDQ $%d, CX", k.cols(), lanes, lanes-1)
	s.do("%s", either(s, "NEGQ CX; LEAQ onesThenZeros<>(SB), AX; VMOVDQU 32(AX)(CX*4), Y14", "MOVL $1, AX; SHLL CX, AX; DECL AX; KMOVW AX, K1"))
	for i, operand := range p.operands {
		s.do("MOVQ %s, %s", k.pointer(operand), x86Pointers[i])
	}
	s.instructions(k, p, p.prologue, false)

	s.do("block:; MOVQ %s, CX", k.rows())
	s.do("row:; XORL AX, AX; TESTQ BX, BX; JZ rest; whole:")
	for i, operand := range p.operands {
		if slices.Contains(k.streams, operand) {
			s.do("PREFETCHT0 %d(%s)(AX*4)", ahead, x86Pointers[i])
		}
	}
	s.instructions(k, p, p.body, false)
	s.do("ADDQ $%d, AX; CMPQ AX, BX; JL whole", lanes)
	s.do("rest:; CMPQ AX, %s; JEQ next", k.cols())
	s.instructions(k, p, p.body, true)
	s.do("next:")
	for i, operand := range p.operands {
		s.do("ADDQ %s, %s", k.stride(operand), x86Pointers[i])
	}
	s.do("DECQ CX; JNZ row")
	if k.stacked {
		for i, operand := range p.operands {
			s.do("ADDQ %s, %s", k.gap(operand), x86Pointers[i])
		}
		s.do("DECQ %s; JNZ block", k.blocks())
	}
	s.do("VZEROUPPER")
	if k.flush {
		s.do("VLDMXCSR (SP)")
	}
	s.do("RET")
}

func (s *x86) instructions(k kernel, p program, code []instruction, masked bool) {
	for _, in := range code {
		result, args := s.vector(in.result), make([]string, len(in.args))
		for i, r := range in.args {
			args[i] = s.vector(r)
		}
		switch in.op {
		case opLoad, opStore:
			s.move(in, "("+x86Pointers[slices.Index(p.operands, in.n)]+")(AX*4)", masked)
		case opLoadOfRow:
			s.do("VBROADCASTSS (%s), %s", x86Pointers[slices.Index(p.operands, in.n)], result)
		case opConstant:
			s.constants[in.n] = true
			s.do("VBROADCASTSS bits%08x<>(SB), %s", in.n, result)
		case opCoefficient:
			s.do("VBROADCASTSS %s, %s", k.coefficient(in.n), result)
		case opShiftLeft, opShiftRight, opShiftRightSigned:
			s.do("%s $%d, %s, %s", x86Names[in.op], in.n, args[0], result)
		case opAnd, opOr, opXor:
			s.do("%s %s, %s, %s", x86Names[in.op]+either(s, "", "D"), args[1], args[0], result)
		case opFMA:
			s.fma(result, args[0], args[1], args[2])
		case opWhere:
			s.do("VCMPPS $%d, %s, %s, %s", x86Predicates[in.n], args[1], args[0], either(s, "Y15", "K2"))
			s.do(either(s, "VBLENDVPS Y15, %s, %s, %s", "VBLENDMPS %s, %s, K2, %s"), args[2], args[3], result)
		default:
			slices.Reverse(args)
			s.do("%s %s, %s", x86Names[in.op], strings.Join(args, ", "), result)
		}
	}
}

// move writes a load or a store.
func (s *x86) move(in instruction, memory string, masked bool) {
	switch {
	case in.op == opLoad && masked:
		s.do(either(s, "VMASKMOVPS %s, Y14, %s", "VMOVUPS.Z %s, K1, %s"), memory, s.vector(in.result))
	case in.op == opLoad:
		s.do("VMOVUPS %s, %s", memory, s.vector(in.result))
	case masked:
		s.do(either(s, "VMASKMOVPS %s, Y14, %s", "VMOVUPS %s, K1, %s"), s.vector(in.args[0]), memory)
	default:
		s.do("VMOVUPS %s, %s", s.vector(in.args[0]), memory)
	}
}

// fma picks the form of result = a·b + c that overwrites the argument which shares the result's register.
func (s *x86) fma(result, a, b, c string) {
	switch result {
	case c:
		s.do("VFMADD231PS %s, %s, %s", a, b, result)
	case a:
		s.do("VFMADD213PS %s, %s, %s", c, b, result)
	case b:
		s.do("VFMADD213PS %s, %s, %s", c, a, result)
	default:
		s.do("VMOVAPS %s, %s; VFMADD231PS %s, %s, %[2]s", c, result, a, b)
	}
}
