package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The places of an update's coefficients, as in package kernel.
const (
	kRate = iota
	kClip
	kDecay
	kMomentum
	kBeta2
	kEpsilon
	kFirst
	kSecond
)

// writeUpdate writes a mapFunc that flushes denormal numbers to zero. The state
// of a weight without gradient would otherwise decay into them and stay there,
// and many processors are a hundred times slower on them.
func writeUpdate(name string, operands int, body func(l lanes)) {
	const flushToZero = 0x8040
	beginMap(name)
	saved, changed, control := AllocLocal(4), AllocLocal(4), GP32()
	VSTMXCSR(saved)
	MOVL(saved, control)
	ORL(U32(flushToZero), control)
	MOVL(control, changed)
	VLDMXCSR(changed)
	loopOverBlock(operands, body)
	VLDMXCSR(saved)
	RET()
}

// writeUpdates writes the optimisers' kernels, on operands θ, gradient, m and v.
func writeUpdates() {
	gradient := func(l lanes, theta vec) vec { return fma(l.k(kDecay), theta, mul(l.k(kClip), l.x(1))) }
	descend := func(l lanes, theta, direction vec) {
		VFNMADD231PS(l.k(kRate), direction, theta)
		l.set(0, theta)
	}
	// k holds 1 − β, which float32 keeps more exactly than β.
	average := func(l lanes, i, k int, x vec) vec {
		old := l.x(i)
		mean := fma(l.k(k), sub(x, old), old)
		l.set(i, mean)
		return mean
	}

	writeUpdate("descend", 2, func(l lanes) {
		theta := l.x(0)
		descend(l, theta, gradient(l, theta))
	})
	writeUpdate("momentum", 3, func(l lanes) {
		theta := l.x(0)
		g := gradient(l, theta)
		m := fma(l.k(kMomentum), l.x(2), g)
		l.set(2, m)
		descend(l, theta, fma(l.k(kFirst), m, mul(l.k(kSecond), g)))
	})
	writeUpdate("adam", 4, func(l lanes) {
		theta := l.x(0)
		g := gradient(l, theta)
		m, v := average(l, 2, kMomentum, g), average(l, 3, kBeta2, mul(g, g))
		descend(l, mul(theta, l.k(kFirst)), div(m, fma(sqrt(v), l.k(kSecond), l.k(kEpsilon))))
	})
	writeUpdate("rmsProp", 4, func(l lanes) {
		theta := l.x(0)
		g := gradient(l, theta)
		v := average(l, 3, kBeta2, mul(g, g))
		m := fma(l.k(kMomentum), l.x(2), div(g, add(sqrt(v), l.k(kEpsilon))))
		l.set(2, m)
		descend(l, theta, m)
	})
}
