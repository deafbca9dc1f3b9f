// The NEON kernels that move numbers between lanes, and so have no description in gen/elementwise.

#include "textflag.h"

// Go's assembler has no names for these instructions. They take the numbers of vector registers, in
// Go's order: the right operand, the left one, and the result. S stands for float32 lanes, and D for float64.
#define FADD_S(m, n, d) WORD $(0x4E20D400 | (m)<<16 | (n)<<5 | (d))
#define FADD_D(m, n, d) WORD $(0x4E60D400 | (m)<<16 | (n)<<5 | (d))
#define FSUB_S(m, n, d) WORD $(0x4EA0D400 | (m)<<16 | (n)<<5 | (d))
#define FDIV_S(m, n, d) WORD $(0x6E20FC00 | (m)<<16 | (n)<<5 | (d))
#define FABD_S(m, n, d) WORD $(0x6EA0D400 | (m)<<16 | (n)<<5 | (d)) // the absolute difference
#define FADDP_S(m, n, d) WORD $(0x6E20D400 | (m)<<16 | (n)<<5 | (d)) // the sums of neighbours, in n and then in m
#define UMULL_LOW(m, n, d) WORD $(0x2EA0C000 | (m)<<16 | (n)<<5 | (d)) // 64-bit products of two 32-bit lanes
#define UMULL_HIGH(m, n, d) WORD $(0x6EA0C000 | (m)<<16 | (n)<<5 | (d))
#define FCVTL_LOW(n, d) WORD $(0x0E617800 | (n)<<5 | (d)) // two float32 lanes to float64
#define FCVTL_HIGH(n, d) WORD $(0x4E617800 | (n)<<5 | (d))
#define UCVTF_S(n, d) WORD $(0x6E21D800 | (n)<<5 | (d))

DATA firstFour<>+0(SB)/8, $0x0000000100000000
DATA firstFour<>+8(SB)/8, $0x0000000300000002
GLOBL firstFour<>(SB), RODATA|NOPTR, $16

// philoxNEON writes 8·groups consecutive Philox blocks, four at a time. V0 … V3 hold their four words.
TEXT ·philoxNEON(SB), NOSPLIT, $0-112
	MOVD  dst+0(FP), R0
	MOVD  groups+8(FP), R1
	LSL   $1, R1
	MOVD  $counter+16(FP), R2
	VLD4R (R2), [V16.S4, V17.S4, V18.S4, V19.S4]
	MOVD  $firstFour<>(SB), R2
	VLD1  (R2), [V20.S4]
	VADD  V20.S4, V16.S4, V16.S4
	MOVD  $4, R2
	VDUP  R2, V20.S4
	MOVD  $0xD2511F53, R2
	VDUP  R2, V21.S4
	MOVD  $0xCD9E8D57, R2
	VDUP  R2, V22.S4

blocks:
	VMOV V16.B16, V0.B16
	VMOV V17.B16, V1.B16
	VMOV V18.B16, V2.B16
	VMOV V19.B16, V3.B16
	MOVD $keys+32(FP), R2
	MOVD $10, R3

round:
	UMULL_LOW(21, 0, 4)
	UMULL_HIGH(21, 0, 5)
	UMULL_LOW(22, 2, 6)
	UMULL_HIGH(22, 2, 7)
	VLD2R.P 8(R2), [V8.S4, V9.S4]
	VEOR    V1.B16, V8.B16, V8.B16
	VEOR    V3.B16, V9.B16, V9.B16
	VUZP2   V7.S4, V6.S4, V0.S4
	VUZP1   V7.S4, V6.S4, V1.S4
	VUZP2   V5.S4, V4.S4, V2.S4
	VUZP1   V5.S4, V4.S4, V3.S4
	VEOR    V8.B16, V0.B16, V0.B16
	VEOR    V9.B16, V2.B16, V2.B16
	SUB     $1, R3
	CBNZ    R3, round

	VST4.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VADD   V20.S4, V16.S4, V16.S4
	SUB    $1, R1
	CBNZ   R1, blocks
	RET

// TRANSPOSE4 reads four rows of four from R5 on, R3 bytes apart, and leaves their columns in a, b, c and d.
#define TRANSPOSE4(a, b, c, d) \
	VLD1.P (R5)(R3), [V16.S4]     \
	VLD1.P (R5)(R3), [V17.S4]     \
	VLD1.P (R5)(R3), [V18.S4]     \
	VLD1.P (R5)(R3), [V19.S4]     \
	VZIP1  V18.S4, V16.S4, V20.S4 \
	VZIP1  V19.S4, V17.S4, V21.S4 \
	VZIP2  V18.S4, V16.S4, V22.S4 \
	VZIP2  V19.S4, V17.S4, V23.S4 \
	VZIP1  V21.S4, V20.S4, a      \
	VZIP2  V21.S4, V20.S4, b      \
	VZIP1  V23.S4, V22.S4, c      \
	VZIP2  V23.S4, V22.S4, d

// transposeNEON turns 8 rows of 4·groups elements into 4·groups rows of 8. Strides are in bytes.
TEXT ·transposeNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD dstStride+8(FP), R1
	MOVD src+16(FP), R2
	MOVD srcStride+24(FP), R3
	MOVD groups+32(FP), R4

group:
	MOVD   R2, R5
	TRANSPOSE4(V0.S4, V2.S4, V4.S4, V6.S4)
	TRANSPOSE4(V1.S4, V3.S4, V5.S4, V7.S4)
	VST1.P [V0.S4, V1.S4], (R0)(R1)
	VST1.P [V2.S4, V3.S4], (R0)(R1)
	VST1.P [V4.S4, V5.S4], (R0)(R1)
	VST1.P [V6.S4, V7.S4], (R0)(R1)
	ADD    $16, R2
	SUB    $1, R4
	CBNZ   R4, group
	RET

// pixelsNEON standardises 8·groups bytes.
TEXT ·pixelsNEON(SB), NOSPLIT, $0-32
	MOVD  dst+0(FP), R0
	MOVD  src+8(FP), R1
	MOVD  groups+16(FP), R2
	FMOVS centre+24(FP), F2
	FMOVS spread+28(FP), F3
	VDUP  V2.S[0], V2.S4
	VDUP  V3.S[0], V3.S4

group:
	VLD1.P 8(R1), [V1.B8]
	VUXTL  V1.B8, V1.H8
	VUXTL  V1.H4, V0.S4
	VUXTL2 V1.H8, V1.S4
	UCVTF_S(0, 0)
	UCVTF_S(1, 1)
	FSUB_S(2, 0, 0)
	FSUB_S(2, 1, 1)
	FDIV_S(3, 0, 0)
	FDIV_S(3, 1, 1)
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUB    $1, R2
	CBNZ   R2, group
	RET

// ZERO_SUMS clears V16 … V23.
#define ZERO_SUMS \
	VMOVI $0, V16.B16 \
	VMOVI $0, V17.B16 \
	VMOVI $0, V18.B16 \
	VMOVI $0, V19.B16 \
	VMOVI $0, V20.B16 \
	VMOVI $0, V21.B16 \
	VMOVI $0, V22.B16 \
	VMOVI $0, V23.B16

// ADD_SQUARES adds the squares of the lanes of register number x to two registers of float64.
#define ADD_SQUARES(x, low, high) \
	FCVTL_LOW(x, 4)         \
	FCVTL_HIGH(x, 5)        \
	VFMLA V4.D2, V4.D2, low \
	VFMLA V5.D2, V5.D2, high

// sumSquaresNEON takes a positive multiple of 16 elements.
TEXT ·sumSquaresNEON(SB), NOSPLIT, $0-48
	MOVD x+0(FP), R0
	MOVD n+8(FP), R1
	ZERO_SUMS

loop:
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	ADD_SQUARES(0, V16.D2, V17.D2)
	ADD_SQUARES(1, V18.D2, V19.D2)
	ADD_SQUARES(2, V20.D2, V21.D2)
	ADD_SQUARES(3, V22.D2, V23.D2)
	SUB    $16, R1
	CBNZ   R1, loop

	FADD_D(18, 16, 16)
	FADD_D(19, 17, 17)
	FADD_D(22, 20, 20)
	FADD_D(23, 21, 21)
	FADD_D(20, 16, 16)
	FADD_D(21, 17, 17)
	MOVD $sums+16(FP), R0
	VST1 [V16.D2, V17.D2], (R0)
	RET

// ADD_DISTANCES adds |V0, V1 − the next eight elements at b| to registers number sum and sum + 1.
#define ADD_DISTANCES(b, sum) \
	VLD1.P 32(b), [V2.S4, V3.S4] \
	FABD_S(2, 0, 2)              \
	FABD_S(3, 1, 3)              \
	FADD_S(2, sum, sum)          \
	FADD_S(3, sum+1, sum+1)

// absDistancesNEON takes a positive multiple of 8 elements.
TEXT ·absDistancesNEON(SB), NOSPLIT, $0-64
	MOVD a+0(FP), R0
	MOVD b_0+8(FP), R1
	MOVD b_1+16(FP), R2
	MOVD b_2+24(FP), R3
	MOVD b_3+32(FP), R4
	MOVD n+40(FP), R5
	ZERO_SUMS

loop:
	VLD1.P 32(R0), [V0.S4, V1.S4]
	ADD_DISTANCES(R1, 16)
	ADD_DISTANCES(R2, 18)
	ADD_DISTANCES(R3, 20)
	ADD_DISTANCES(R4, 22)
	SUB    $8, R5
	CBNZ   R5, loop

	FADDP_S(17, 16, 16)
	FADDP_S(19, 18, 18)
	FADDP_S(21, 20, 20)
	FADDP_S(23, 22, 22)
	FADDP_S(18, 16, 16)
	FADDP_S(22, 20, 20)
	FADDP_S(20, 16, 16)
	MOVD $sums+48(FP), R0
	VST1 [V16.S4], (R0)
	RET
