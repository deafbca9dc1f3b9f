package main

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

// update describes a mapFunc that flushes denormal numbers to zero. The state
// of a weight without gradient would otherwise decay into them and stay there,
// and many processors are a hundred times slower on them.
func update(name string, body func(theta, gradient vec)) kernel {
	u := mapFunc(name, func() {
		theta := x(0)
		body(theta, fma(k(kDecay), theta, mul(k(kClip), x(1))))
	})
	u.flush = true
	return u
}

// describeUpdates adds the optimisers' kernels, on operands θ, gradient, m and v.
func describeUpdates() {
	descend := func(theta, direction vec) { set(0, fma(negate(k(kRate)), direction, theta)) }
	// The coefficient is 1 − β, which float32 keeps more exactly than β.
	average := func(operand, coefficient int, latest vec) vec {
		old := x(operand)
		mean := fma(k(coefficient), sub(latest, old), old)
		set(operand, mean)
		return mean
	}
	kernels = append(kernels,
		update("Descend", descend),
		update("Momentum", func(theta, g vec) {
			m := fma(k(kMomentum), x(2), g)
			set(2, m)
			descend(theta, fma(k(kFirst), m, mul(k(kSecond), g)))
		}),
		update("Adam", func(theta, g vec) {
			m, v := average(2, kMomentum, g), average(3, kBeta2, mul(g, g))
			descend(mul(theta, k(kFirst)), div(m, fma(sqrt(v), k(kSecond), k(kEpsilon))))
		}),
		update("RMSProp", func(theta, g vec) {
			v := average(3, kBeta2, mul(g, g))
			m := fma(k(kMomentum), x(2), div(g, add(sqrt(v), k(kEpsilon))))
			set(2, m)
			descend(theta, m)
		}),
	)
}
