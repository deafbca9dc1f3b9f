package main

// describeSquares adds the kernels whose formulas stand beside kernel.SquareFunc.
func describeSquares() {
	const pooled, other, corner = 0, 1, 2 // the operands; there are four corners
	square := func(name string, body func()) kernel {
		return kernel{
			name: "square" + name, entry: "squares[Square" + name + "]", body: body,
			operands: 6, stacked: true, streams: []int{pooled, other, corner, corner + 1, corner + 2, corner + 3},
		}
	}
	kernels = append(kernels,
		square("Max", func() { set(pooled, maximum(maximum(maximum(x(corner), x(corner+1)), x(corner+2)), x(corner+3))) }),
		square("Find", func() {
			wanted, found := x(other), num(0)
			for tap := 3; tap >= 0; tap-- {
				found = where(x(corner+tap), equal, wanted, num(float64(tap)), found)
			}
			set(pooled, found)
		}),
		square("Gather", func() {
			index, found := x(other), x(corner)
			for tap := 1; tap < 4; tap++ {
				found = where(index, equal, num(float64(tap)), x(corner+tap), found)
			}
			set(pooled, found)
		}),
		square("Scatter", func() {
			value, index := add(x(pooled), num(0)), x(other)
			for tap := range 4 {
				set(corner+tap, where(index, equal, num(float64(tap)), value, num(0)))
			}
		}),
	)
}
