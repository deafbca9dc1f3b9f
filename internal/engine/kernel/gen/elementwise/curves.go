package main

import "math"

// polynomial returns Σ coefficients[i]·xⁱ.
func polynomial(x vec, coefficients ...float64) vec {
	sum := num(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = fma(sum, x, num(coefficients[i]))
	}
	return sum
}

// exp returns 2ⁿ·eʳ for x = n·ln 2 + r, by Taylor's series in |r| ≤ ln 2/2.
// The power comes in two halves, so that overflow and underflow are gradual.
func exp(x vec) vec {
	const ln2High = 0.693359375 // few enough bits that n·ln2High is exact
	x = larger(num(-105), smaller(num(90), x))
	whole := toNearestInt(mul(x, num(math.Log2E)))
	n := toFloat(whole)
	r := fma(n, num(ln2High-math.Ln2), fma(n, num(-ln2High), x))
	series := polynomial(r, 1, 1, 1./2, 1./6, 1./24, 1./120, 1./720, 1./5040)
	power := func(n vec) vec { return shiftLeft(addInt(n, bits(127)), 23) }
	half := shiftRightSigned(whole, 1)
	return mul(mul(series, power(half)), power(subInt(whole, half)))
}

// ln takes a positive normal x = 2ⁿ·m, √½ ≤ m < √2, and uses
// ln m = 2·artanh s with s = (m − 1)/(m + 1).
func ln(x vec) vec {
	n := shiftRightSigned(subInt(x, num(math.Sqrt2/2)), 23)
	m := subInt(x, shiftLeft(n, 23))
	s := div(sub(m, num(1)), add(m, num(1)))
	series := mul(s, polynomial(mul(s, s), 2, 2./3, 2./5, 2./7, 2./9))
	return fma(toFloat(n), num(math.Ln2), series)
}

// sinHalfPi returns sin(πx/2) for x in [0, 1], by Taylor's series.
func sinHalfPi(x vec) vec {
	coefficients := []float64{math.Pi / 2}
	for k := 2.0; k <= 10; k += 2 {
		coefficients = append(coefficients, -coefficients[len(coefficients)-1]*math.Pi*math.Pi/4/(k*(k+1)))
	}
	return mul(x, polynomial(mul(x, x), coefficients...))
}

// tanh uses Taylor's series near 0, where 1 − 2/(e²ˣ + 1) would cancel.
func tanh(x vec) vec {
	size := abs(x)
	far := sub(num(1), div(num(2), add(exp(add(size, size)), num(1))))
	near := mul(size, polynomial(mul(x, x), 1, -1./3, 2./15, -17./315, 62./2835, -1382./155925))
	return or(where(size, less, num(0.35), near, far), sign(x))
}

// tailRatio returns Φ(−size)/exp(−size²/2) for size ≥ 0, by Abramowitz and Stegun's formula 7.1.26.
func tailRatio(size vec) vec {
	t := div(num(1), fma(size, num(0.3275911/math.Sqrt2), num(1)))
	return polynomial(t, 0, 0.254829592/2, -0.284496736/2, 1.421413741/2, -1.453152027/2, 1.061405429/2)
}

// reflect turns f(−|x|) into f(x), for a function with f(x) + f(−x) = 1.
func reflect(x, tail vec) vec { return where(x, less, num(0), tail, sub(num(1), tail)) }

// normalCDF is right to 2e-7.
func normalCDF(x vec) vec {
	return reflect(x, mul(tailRatio(abs(x)), exp(mul(mul(x, x), num(-0.5)))))
}

// bell returns exp(−x²/2), or 0 where that is below 2⁻³². So it needs none of exp's care for the ends of the
// range, and gives no denormal numbers.
func bell(x vec) vec {
	const rounder = 3 << 22 // Adding it rounds to a whole number, which is then in the low bits.
	exponent := mul(mul(x, x), num(-math.Log2E/2))
	whole := add(exponent, num(rounder))
	coefficients := []float64{1}
	for k := 1.0; k <= 6; k++ {
		coefficients = append(coefficients, coefficients[len(coefficients)-1]*math.Ln2/k)
	}
	series := polynomial(sub(exponent, sub(whole, num(rounder))), coefficients...)
	return where(exponent, less, num(-32), num(0), addInt(series, shiftLeft(whole, 23)))
}

// gelu returns x·Φ(x).
func gelu(x vec) vec { return mul(x, reflect(x, mul(tailRatio(abs(x)), bell(x)))) }

// geluSlope returns Φ(x) + x·Φ′(x).
func geluSlope(x vec) vec {
	size := abs(x)
	return reflect(x, mul(fma(size, num(-1/math.Sqrt(2*math.Pi)), tailRatio(size)), bell(x)))
}

// gate multiplies x by slope wherever by is not positive. Adding 0 turns −0 into 0.
func gate(x, by, slope vec) vec { return where(by, atMost, num(0), fma(slope, x, num(0)), x) }
