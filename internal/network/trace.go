package network

import (
	"fmt"
	"slices"
	"strconv"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/network/kind"
)

// A Trace collects what layers declare while they build one graph. Its methods
// are called within ops.Build, and like the ops they fail by panicking.
type Trace struct {
	network  *Network
	first    bool // this trace is finding the network's layout
	training bool
	batched  bool // evaluation, but for the statistics of batch normalisation
	oneView  bool // evaluation, but of the image itself alone
	mixup    bool // training, on rows that are each mixed with the one before
	dtype    tensor.Dtype
	exprs    *gorgonia.ExprGraph
	graph    *Graph
	counts   map[string]int
	names    map[*ops.Node]string // of the layers, by their outputs
	last     *ops.Node            // the latest layer's output
	// alter, if set, replaces the input and the output of each layer.
	alter func(name string, n *ops.Node) *ops.Node
}

// begin starts an empty graph of a network.
func (t *Trace) begin(n *Network) *Graph {
	t.network = n
	t.exprs = gorgonia.NewGraph()
	t.counts = map[string]int{}
	t.names = map[*ops.Node]string{}
	t.graph = &Graph{Params: make([]*ops.Node, len(n.Params)), Statistics: make([]*ops.Node, len(n.Statistics))}
	return t.graph
}

// Training reports whether the graph is for a training step.
func (t *Trace) Training() bool { return t.training }

// BatchStatistics reports whether a batch normalisation is to use the batch's own mean and variance. One that
// is frozen as a whole never does.
func (t *Trace) BatchStatistics(layer string) bool {
	return (t.training || t.batched) && !t.network.Freezes(layer)
}

// Freezes reports whether a layer is frozen as a whole.
func (n *Network) Freezes(layer string) bool { return Entry{Name: layer}.NamedBy(n.Frozen...) }

// Outputs returns how many numbers the data need for each row.
func (t *Trace) Outputs() int { return t.network.Outputs }

// Tokens returns how many tokens there are, or 0 if the inputs are not tokens.
func (t *Trace) Tokens() int { return t.network.Tokens }

// IsInput reports whether a node is the network's input, as the first layer reads it.
func (t *Trace) IsInput(x *ops.Node) bool { return t.names[x] == InputName }

// Classify reports whether the targets are classes.
func (t *Trace) Classify() bool { return t.network.Classify }

// Name returns the next name with a prefix: fc1, fc2, ….
func (t *Trace) Name(prefix string) string {
	t.counts[prefix]++
	return prefix + strconv.Itoa(t.counts[prefix])
}

// input adds an input. gorgonia takes two with one name for the same.
func (t *Trace) input(name string, shape []int) *ops.Node {
	return gorgonia.NewTensor(t.exprs, t.dtype, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name))
}

// Param declares a parameter, and returns its node, of the given shape.
func (t *Trace) Param(e Entry, shape ...int) *ops.Node {
	return t.declare(&t.network.Params, &t.graph.Params, e, shape)
}

// Statistic declares a value that is kept but not trained.
func (t *Trace) Statistic(e Entry, shape ...int) *ops.Node {
	return t.declare(&t.network.Statistics, &t.graph.Statistics, e, shape)
}

func (t *Trace) declare(layout *Layout, nodes *[]*ops.Node, e Entry, shape []int) *ops.Node {
	if e.Layer() == "" {
		panic(fmt.Errorf("a parameter's name must begin with its layer's, and %q does not", e.Name))
	}
	if len(shape) == 0 || slices.Min(shape) < 1 {
		panic(fmt.Errorf("%s cannot have the shape %v", e.Name, e.Shape))
	}
	size := 1.0
	for _, n := range shape {
		size *= float64(n)
	}
	i := layout.Index(e.Name)
	if i < 0 && t.first {
		if err := limit.Parameters.CheckSize("the model, up to "+e.Name+",", float64(layout.Size())+size); err != nil {
			panic(err)
		}
		i, e.Offset = len(*layout), layout.Size()
		*layout = append(*layout, e)
		*nodes = append(*nodes, nil)
	}
	if i < 0 || !slices.Equal((*layout)[i].Shape, e.Shape) {
		panic(fmt.Errorf("%s must be declared in training, and always with one shape", e.Name))
	}
	if (*nodes)[i] == nil {
		(*nodes)[i] = t.input("value:"+e.Name, shape)
	}
	return (*nodes)[i]
}

// Average has a statistic follow a node, by a weight for each step.
func (t *Trace) Average(statistic, towards *ops.Node, weight float64) {
	t.graph.Averages = append(t.graph.Averages, Average{slices.Index(t.graph.Statistics, statistic), towards, weight})
}

// Mask returns a dropout mask, drawn afresh for each step.
func (t *Trace) Mask(shape []int, p float64) *ops.Node {
	mask := t.input(fmt.Sprint("mask:", len(t.graph.Masks)), shape)
	t.graph.Masks = append(t.graph.Masks, Mask{mask, p})
	return mask
}

// Show notes nodes that depend on parameters alone, and that a measure may want.
func (t *Trace) Show(nodes ...*ops.Node) { t.graph.Shown = append(t.graph.Shown, nodes...) }

// LoneRow notes that a layer found a single value to normalise.
func (t *Trace) LoneRow() {
	if t.first {
		t.network.NeedsPairs = true
	}
}

// InputName stands for the input among the names of layers.
const InputName = "input"

// enter returns what the first layer reads.
func (t *Trace) enter() *ops.Node {
	t.last = t.graph.X
	if t.alter != nil {
		t.last = t.alter(InputName, t.last)
	}
	t.names[t.last] = InputName
	return t.last
}

// Layer records a layer that made out from its inputs, and returns the node to go on with.
func (t *Trace) Layer(l Layer, out *ops.Node, inputs ...*ops.Node) *ops.Node {
	for _, in := range inputs {
		if t.names[in] == "" {
			t.custom(in)
		}
		l.Inputs = append(l.Inputs, t.names[in])
	}
	if t.alter != nil {
		out = t.alter(l.Name, out)
	}
	t.record(l, out)
	return out
}

// leave makes sure that the model's output is that of the last layer.
func (t *Trace) leave(out *ops.Node) {
	if out != t.last {
		t.custom(out)
	}
}

// custom records the ops that made a node outside any ready layer, as one layer with no
// properties. So the list of layers is always the whole network.
func (t *Trace) custom(out *ops.Node) {
	l := Layer{Name: t.Name(kind.Other), Kind: kind.Other}
	seen := map[*ops.Node]bool{}
	var visit func(n *ops.Node)
	visit = func(n *ops.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		if name := t.names[n]; name != "" {
			l.Inputs = append(l.Inputs, name)
			return
		}
		for _, child := range ops.Children(n) {
			visit(child)
		}
	}
	visit(out)
	t.record(l, out)
}

func (t *Trace) record(l Layer, out *ops.Node) {
	if int64(len(t.graph.Layers)) >= limit.Layers.Most {
		panic(limit.Layers.Passed("the model"))
	}
	l.Node, l.Shape = out, RowShape(out)
	t.graph.Layers = append(t.graph.Layers, l)
	t.names[out] = l.Name
	t.last = out
}
