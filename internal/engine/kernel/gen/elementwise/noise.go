package main

// uniform turns the low 31 bits of random words into a draw from (0, 1).
func uniform(words vec) vec {
	return smaller(fma(toFloat(abs(words)), num(0x1p-31), num(0x1p-32)), num(1-0x1p-24))
}

// describeNoise adds the kernels that turn random words, in operands 1 and 2,
// into noise. Their plain twins give the formulas.
func describeNoise() {
	noise := func(name string, body func()) kernel { return kernel{name: name, entry: name, operands: 4, body: body} }
	exponential := func() vec { return sub(num(0), ln(uniform(x(2)))) }
	addSigned := func(a, b vec) { set(0, fma(a, xor(b, sign(x(1))), x(0))) }
	kernels = append(kernels,
		noise("gaussian", func() {
			w := exponential()
			addSigned(k(0), mul(sqrt(add(w, w)), sinHalfPi(uniform(x(1)))))
		}),
		noise("stable", func() {
			const alpha, twoLessAlpha, beta, oneLessBeta, inverse, power = 1, 2, 3, 4, 5, 6
			t := uniform(x(1))
			cosine := sinHalfPi(t)
			ratio := div(sinHalfPi(fma(k(beta), t, k(oneLessBeta))), exponential())
			size := exp(sub(fma(k(power), ln(ratio), k(0)), mul(k(inverse), ln(cosine))))
			angle := smaller(mul(k(alpha), sub(num(1), t)), fma(k(alpha), t, k(twoLessAlpha)))
			addSigned(sinHalfPi(angle), size)
		}),
		noise("keep", func() { set(0, where(k(0), atMost, toFloat(shiftRight(x(1), 8)), k(1), num(0))) }),
	)
}
