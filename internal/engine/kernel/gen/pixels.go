package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// writePixels writes the kernel that standardises 8·groups bytes.
func writePixels() {
	TEXT("pixelsAVX2", NOSPLIT, "func(dst *float32, src *byte, groups int, centre, spread float32)")
	Pragma("noescape")
	dst, src, groups := param("dst"), param("src"), param("groups")
	centre, spread, wide := broadcast(slot("centre")), broadcast(slot("spread")), YMM()
	Label("group")
	VPMOVZXBD(Mem{Base: src}, wide)
	VMOVUPS(div(sub(toFloat(wide), centre), spread), Mem{Base: dst})
	ADDQ(U8(8), src)
	ADDQ(U8(32), dst)
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}
