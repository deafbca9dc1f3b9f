package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// writePhilox writes the kernel for groups of eight consecutive Philox blocks.
func writePhilox() {
	TEXT("philoxAVX2", NOSPLIT, "func(dst *uint32, groups int, counter [4]uint32, keys [20]uint32)")
	Pragma("noescape")
	// The lanes hold blocks in the order in which the closing shuffle wants them.
	order := GLOBL("philoxOrder", RODATA|NOPTR)
	for i, block := range []uint32{0, 2, 4, 6, 1, 3, 5, 7} {
		DATA(4*i, U32(block))
	}
	dst, groups := param("dst"), param("groups")
	blocks := broadcast(element("counter", 0))
	VPADDD(order, blocks, blocks)
	mulA, mulB := bits(0xD2511F53), bits(0xCD9E8D57)

	Label("group")
	c := [4]vec{blocks}
	for i := 1; i < 4; i++ {
		c[i] = broadcast(element("counter", i))
	}
	for round := range 10 {
		highA, lowA := wideProduct(c[0], mulA)
		highB, lowB := wideProduct(c[2], mulB)
		key := func(i int) vec { return broadcast(element("keys", 2*round+i)) }
		c = [4]vec{xor(highB, xor(c[1], key(0))), lowB, xor(highA, xor(c[3], key(1))), lowA}
	}
	for i, v := range transposeHalves(c) {
		VMOVUPS(v, Mem{Base: dst, Disp: 32 * i})
	}
	VPADDD(bits(8), blocks, blocks)
	ADDQ(U32(128), dst)
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}

// wideProduct returns both halves of eight 32×32-bit products.
func wideProduct(x, multiplier vec) (high, low vec) {
	product := binary(VPMULUDQ)
	even, odd := product(x, multiplier), product(shift(VPSRLQ, x, 32), multiplier)
	high, low = YMM(), YMM()
	VPBLENDD(U8(0xAA), odd, shift(VPSRLQ, even, 32), high)
	VPBLENDD(U8(0xAA), shift(VPSLLQ, odd, 32), even, low)
	return high, low
}
