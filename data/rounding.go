package data

import "math"

// differByRounding reports whether a range of numbers is so narrow that they are one number, computed or
// saved in different ways. Standardising them would blow the rounding up into a feature.
// With single, they were held as float32.
func differByRounding(least, most float64, single bool) bool {
	size, tolerance := max(math.Abs(least), math.Abs(most)), 0x1p-46 // 64 roundings of a float64, or Excel's 15 digits
	if single {
		tolerance = 0x1p-21 // 4 roundings of a float32
	}
	// A difference that should be 0, as 0.1 + 0.2 − 0.3, is tiny and has few bits, unlike a measurement in large units.
	isResidue := func(x float64) bool { return math.Abs(x) <= 0x1p-40 && math.Mod(x, 0x1p-64) == 0 }
	// A fraction may have passed through float32 in some rows, as 0.3 and 0.30000001192092896.
	roundsTo := func(x, y float64) bool { return float64(float32(x)) == y && isFraction(y) && size < 1e3 }
	return most-least <= tolerance*size || isResidue(least) && isResidue(most) || roundsTo(least, most) || roundsTo(most, least)
}

// standardisation returns the map that takes values with these moments to mean 0 and standard deviation 1.
// Constant values are only centred, and so are those that differ by rounding, which is then kept negligible.
func (m moments) standardisation(single, version1 bool) affine {
	a := affine{Fill: m.mean, Centre: m.mean, Spread: 1}
	switch {
	case m.variance == 0:
	case !version1 && differByRounding(m.least, m.most, single):
		a.Spread = max(1, math.Abs(m.mean))
	default:
		a.Spread = math.Sqrt(m.variance)
	}
	return a
}
