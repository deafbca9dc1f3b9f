package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// transposeHalves transposes the 4×4 matrix in the low halves of four vectors,
// and the one in their high halves.
func transposeHalves(r [4]vec) [4]vec {
	low, high := binary(VUNPCKLPS), binary(VUNPCKHPS)
	lowPairs, highPairs := binary(VUNPCKLPD), binary(VUNPCKHPD)
	a, b, c, d := low(r[0], r[1]), low(r[2], r[3]), high(r[0], r[1]), high(r[2], r[3])
	return [4]vec{lowPairs(a, b), highPairs(a, b), lowPairs(c, d), highPairs(c, d)}
}

// writeTranspose writes the kernel that turns 8 rows of 4·groups elements into
// 4·groups rows of 8. Strides are in bytes.
func writeTranspose() {
	TEXT("transposeAVX2", NOSPLIT, "func(dst *float32, dstStride int, src *float32, srcStride, groups int)")
	Pragma("noescape")
	dst, dstStride, top, stride, groups := param("dst"), param("dstStride"), param("src"), param("srcStride"), param("groups")
	bottom, triple := GP64(), GP64()
	LEAQ(Mem{Base: top, Index: stride, Scale: 4}, bottom)
	LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, triple)

	Label("group")
	var rows [4]vec
	for i, at := range []Mem{{}, {Index: stride, Scale: 1}, {Index: stride, Scale: 2}, {Index: triple, Scale: 1}} {
		rows[i] = YMM()
		at.Base = top
		VMOVUPS(at, rows[i].AsX())
		at.Base = bottom
		VINSERTF128(U8(1), at, rows[i], rows[i])
	}
	for _, column := range transposeHalves(rows) {
		VMOVUPS(column, Mem{Base: dst})
		ADDQ(dstStride, dst)
	}
	ADDQ(U8(16), top)
	ADDQ(U8(16), bottom)
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}
