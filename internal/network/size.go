package network

import (
	"fmt"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault/limit"
)

// smallestBatch is the fewest rows that an evaluator takes at once.
const smallestBatch = 16

// Fits refuses a batch whose forward pass would make too many numbers.
func (n *Network) Fits(rows int) error {
	return limit.Activations.CheckSize(fmt.Sprintf("the network, on a batch of %d rows,", rows), n.perRow*float64(rows))
}

// CheckMemory refuses some work on the network, such as "opening", if the process has no
// room for so many copies of its weights.
func (n *Network) CheckMemory(work string, copies float64) error {
	subject := fmt.Sprintf("%s a model of %s parameters", work, limit.Grouped(n.Params.Size()))
	return limit.CheckMemory(subject, limit.Headroom*copies*4*float64(n.Params.Size()+n.Statistics.Size()))
}

// ActivationBytes estimates what a training step on a batch keeps for its backward pass. Ops
// are fused and buffers used again, which leaves about half of the forward pass's numbers.
func (n *Network) ActivationBytes(rows int) float64 { return 4 * n.perRow * float64(rows) / 2 }

// forwardCost counts the numbers in the nodes that depend on a graph's input, and the
// multiplications that make them.
func forwardCost(g *Graph) (numbers, multiplications float64) {
	reached := map[*ops.Node]bool{g.X: true}
	for _, node := range ops.Ancestry(g.Losses) {
		for _, child := range ops.Children(node) {
			reached[node] = reached[node] || reached[child]
		}
		if reached[node] {
			size := 1.0
			for _, side := range node.Shape() {
				size *= float64(side)
			}
			numbers = numbers + size
			multiplications = multiplications + size*float64(terms(node))
		}
	}
	return numbers, multiplications
}

// terms returns how many products are summed for each of a node's numbers.
func terms(node *ops.Node) int {
	switch op := ops.Of(node).(type) {
	case ops.MatMulOp:
		return op.K
	case ops.BatchMatMulOp:
		return op.Each.K
	case ops.Conv:
		return op.Depth()
	}
	return 1
}
