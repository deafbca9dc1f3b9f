package main

// writeSquares writes the kernels whose formulas stand beside kernel.SquareFunc.
func writeSquares() {
	corners := func(l lanes) [4]vec { return [4]vec{l.x(1), l.beside().x(1), l.x(2), l.beside().x(2)} }
	writeMap("squareMax", 3, func(l lanes) {
		x := corners(l)
		l.set(0, maximum(maximum(maximum(x[0], x[1]), x[2]), x[3]))
	})
	writeMap("squareFind", 4, func(l lanes) {
		x, wanted, found := corners(l), l.x(3), num(0)
		for tap := 3; tap >= 0; tap-- {
			found = choose(compare(x[tap], equal, wanted), num(float64(tap)), found)
		}
		l.set(0, found)
	})
	writeMap("squareScatter", 4, func(l lanes) {
		x, index := add(l.x(0), num(0)), l.x(3)
		for tap, side := range []lanes{l, l.beside(), l, l.beside()} {
			side.set(1+tap/2, and(x, compare(index, equal, num(float64(tap)))))
		}
	})
}
