package main

// describeRows adds the kernels whose formulas stand beside kernel.rowFunc.
func describeRows() {
	const out, first, second, a, b, c = 0, 1, 2, 3, 4, 5 // the operands
	row := func(name string, formula func(centred vec) vec) kernel {
		body := func() { set(out, formula(sub(x(first), ofRow(a)))) }
		return kernel{name: "row" + name, entry: "rows[row" + name + "]", operands: 6, body: body}
	}
	kernels = append(kernels,
		row("Scale", func(centred vec) vec { return mul(centred, ofRow(b)) }),
		row("Exp", func(centred vec) vec { return exp(mul(centred, k(0))) }),
		row("Weigh", func(centred vec) vec { return mul(mul(centred, k(0)), x(second)) }),
		row("Project", func(centred vec) vec { return mul(sub(centred, mul(x(second), ofRow(b))), ofRow(c)) }),
	)
}
