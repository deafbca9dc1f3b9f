package topology

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/measures"
)

// neurons are the outputs of a network's activation functions and of its last
// layer, numbered layer by layer.
type neurons struct {
	layers  []string
	count   int
	outputs int // how many are the last layer's
}

func neuronsOf(layers []measures.Layer) (n neurons) {
	for i, l := range layers {
		if l.Kind.IsActivation() || i == len(layers)-1 {
			n.outputs = 1
			for _, side := range l.Shape {
				n.outputs *= side
			}
			n.layers = append(n.layers, l.Name)
			n.count = n.count + n.outputs
		}
	}
	return n
}

// A recording gives the neurons' activations on some rows. It runs the network
// again for each question, since a large CNN's would not fit in memory.
type recording struct {
	neurons
	view measures.View
	rows measures.Rows
}

// heldActivations is about how many numbers a recording holds at once.
const heldActivations = 1 << 23

// each calls visit for each row in turn, with the activations of all neurons.
func (r recording) each(ctx context.Context, visit func(row int, activations []float32)) error {
	batch := max(1, heldActivations/r.count)
	all := make([]float32, 0, r.count)
	for first := 0; first < r.rows.Len(); first += batch {
		index := make([]int, min(batch, r.rows.Len()-first))
		for i := range index {
			index[i] = r.rows.At(first + i)
		}
		layers, err := r.view.Activations(ctx, measures.Rows{From: r.rows.From, Index: index}, r.layers...)
		if err != nil {
			return err
		}
		for i := range index {
			all = all[:0]
			for _, l := range layers {
				width := len(l.Floats()) / len(index)
				all = append(all, l.Floats()[i*width:][:width]...)
			}
			visit(first+i, all)
		}
	}
	return nil
}

// varying returns the neurons that are not constant, in order.
func (r recording) varying(ctx context.Context) (live []int, err error) {
	first := make([]float32, r.count)
	varies := make([]bool, r.count)
	finite := true
	err = r.each(ctx, func(row int, activations []float32) {
		if row == 0 {
			copy(first, activations)
		}
		for v, a := range activations {
			varies[v] = varies[v] || a != first[v]
			finite = finite && math.Abs(float64(a)) <= math.MaxFloat32
		}
	})
	if err == nil && !finite {
		err = measures.Undefined("an activation is not finite")
	}
	for v := range varies {
		if varies[v] {
			live = append(live, v)
		}
	}
	return live, err
}

// wins counts, for each neuron in among, the rows on which it has the largest |activation| of them all. A tie goes to
// the earlier neuron.
func (r recording) wins(ctx context.Context, among []int) ([]int, error) {
	counts := make([]int, len(among))
	return counts, r.each(ctx, func(_ int, activations []float32) {
		winner, largest := 0, 0.0
		for i, v := range among {
			if size := math.Abs(float64(activations[v])); size > largest {
				winner, largest = i, size
			}
		}
		counts[winner]++
	})
}

// of returns the activations of some neurons, [neurons, rows].
func (r recording) of(ctx context.Context, chosen []int) (*mat.Dense, error) {
	result := mat.NewDense(len(chosen), r.rows.Len(), nil)
	return result, r.each(ctx, func(row int, activations []float32) {
		for i, v := range chosen {
			result.Set(i, row, float64(activations[v]))
		}
	})
}

// drawByImportance draws k neurons without replacement, with probabilities in proportion to their wins. Those with no
// wins split the weight of one win. Each neuron draws an exponential waiting time with its weight as the rate, and the
// k shortest times are chosen (Efraimidis and Spirakis 2006).
func drawByImportance(among, wins []int, k int, random *rand.Rand) []int {
	losers := 0
	for _, count := range wins {
		if count == 0 {
			losers++
		}
	}
	type clock struct {
		neuron int
		rings  float64
	}
	clocks := make([]clock, len(among))
	for i, count := range wins {
		clocks[i] = clock{among[i], random.ExpFloat64() / cmp.Or(float64(count), 1/float64(losers))}
	}
	slices.SortFunc(clocks, func(a, b clock) int { return cmp.Compare(a.rings, b.rings) })
	drawn := make([]int, k)
	for i := range drawn {
		drawn[i] = clocks[i].neuron
	}
	slices.Sort(drawn)
	return drawn
}
