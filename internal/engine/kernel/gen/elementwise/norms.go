package main

import "fmt"

// The operands of a kernel.NormBlock, in the order of its fields.
const (
	normOut = iota
	normX
	normG
	normAddend
	normY
	normCentre
	normGain
	normShift
	normAddendGain
	normSum
	normDot
	normOperands
)

// An activation is a kernel.Activation: a function, and its derivative times g.
type activation struct {
	name  string
	apply func(z vec) vec
	back  func(g, z vec) vec
}

var (
	identity = activation{"NoActivation", func(z vec) vec { return z }, nil}
	relu     = activation{"ReLUActivation", func(z vec) vec { return gate(z, z, k(0)) }, func(g, z vec) vec { return gate(g, z, k(0)) }}
	smooth   = activation{"GELUActivation", gelu, func(g, z vec) vec { return mul(g, geluSlope(z)) }}
)

// describeNorms adds the kernels whose formulas are in package kernel's norm.go.
func describeNorms() {
	tensors := []int{normX, normG, normAddend, normY}
	norm := func(name, entry string, body func()) {
		kernels = append(kernels, kernel{name: name, entry: entry, operands: normOperands, streams: tensors, body: body})
	}
	centred := func() vec { return sub(x(normX), x(normCentre)) }
	normalised := func(centred vec) vec { return fma(centred, x(normGain), x(normShift)) }
	accumulate := func(g, centred vec) {
		set(normSum, add(g, x(normSum)))
		set(normDot, fma(g, centred, x(normDot)))
	}

	for _, f := range []activation{identity, relu, smooth} {
		for addends := range 3 {
			norm(fmt.Sprint("normalise", f.name, addends), fmt.Sprintf("normalise[%s][%d]", f.name, addends), func() {
				z := normalised(centred())
				switch addends {
				case 1:
					z = add(z, x(normAddend))
				case 2:
					z = add(z, mul(x(normAddend), x(normAddendGain)))
				}
				set(normOut, f.apply(z))
			})
		}
	}

	norm("deviations", "deviations", func() {
		d := centred()
		accumulate(d, d)
	})
	norm("centredSums", "centredSums[NoActivation][0]", func() { accumulate(x(normG), centred()) })
	byOutput := activation{name: "ReLUByOutput", back: relu.back}
	for _, f := range []activation{relu, smooth, byOutput} {
		for addends := range 2 {
			norm(fmt.Sprint("sums", f.name, addends), fmt.Sprintf("centredSums[%s][%d]", f.name, addends), func() {
				d, g := centred(), x(normG)
				if addends == 1 {
					g = add(g, x(normAddend))
				}
				if f.name == byOutput.name {
					g = f.back(g, x(normY))
				} else {
					g = f.back(g, normalised(d))
				}
				set(normOut, g)
				accumulate(g, d)
			})
		}
	}
}
