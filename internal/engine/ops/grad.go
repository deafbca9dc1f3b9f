package ops

import (
	"slices"

	"gorgonia.org/gorgonia"
)

// Grad returns the gradients of the sum of cost's elements with respect to some nodes. Unlike
// gorgonia.Grad it stores nothing on the nodes, so it is right for a second cost on one graph, and for
// the gradient of a gradient.
func Grad(cost *Node, by ...*Node) []*Node { return VJP(cost, Filled(cost, 1), by...) }

// VJP returns the vector-Jacobian products seedᵀ·∂out/∂by, by reverse-mode differentiation. They are
// the gradients of ⟨seed, out⟩ with the seed held constant.
func VJP(out, seed *Node, by ...*Node) []*Node { return JointVJP([]*Node{out}, []*Node{seed}, by...) }

// JointVJP is VJP for several outputs: it returns the gradients of Σ ⟨seeds[i], outs[i]⟩.
func JointVJP(outs, seeds []*Node, by ...*Node) []*Node {
	order := Ancestry(outs...)
	varies := map[*Node]bool{}
	for _, n := range by {
		varies[n] = true
	}
	for _, n := range order {
		varies[n] = varies[n] || slices.ContainsFunc(Children(n), func(c *Node) bool { return varies[c] })
	}

	grads := map[*Node]*Node{}
	add := func(n, part *Node) {
		if part = Reshape(part, n.Shape()...); grads[n] != nil {
			part = Add(grads[n], part)
		}
		grads[n] = part
	}
	for i, out := range outs {
		add(out, seeds[i])
	}
	for _, n := range slices.Backward(order) {
		children := Children(n)
		if grads[n] == nil || !slices.ContainsFunc(children, func(c *Node) bool { return varies[c] }) {
			continue
		}
		for i, part := range partials(n, children, grads[n]) {
			if child := children[i]; part != nil && varies[child] {
				add(child, part)
			}
		}
	}

	result := make([]*Node, len(by))
	for i, n := range by {
		result[i] = grads[n]
		if result[i] == nil {
			result[i] = Filled(n, 0)
		}
	}
	return result
}

// partials returns what a node adds to the gradient of each of its children, or nil for nothing.
func partials(n *Node, children []*Node, g *Node) []*Node {
	op, ok := n.Op().(gorgonia.SDOp)
	if !ok {
		fail("the op %v has no derivative", n.Op())
	}
	differentiable := op.DiffWRT(len(children))
	if !slices.Contains(differentiable, true) {
		return nil
	}
	parts, err := op.SymDiff(children, n, g)
	if err != nil {
		fail("differentiating %v: %w", op, err)
	}
	for i := range parts {
		if !differentiable[i] {
			parts[i] = nil
		}
	}
	return parts
}
