package network

import (
	"fmt"
	"slices"
	"strconv"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault/limit"
)

// A Trace collects what layers declare while they build one graph. Its methods
// are called within ops.Build, and like the ops they fail by panicking.
type Trace struct {
	network  *Network
	first    bool // this trace is finding the network's layout
	training bool
	batched  bool // evaluation, but for the statistics of batch normalisation
	dtype    tensor.Dtype
	exprs    *gorgonia.ExprGraph
	graph    *Graph
	counts   map[string]int
	last     *ops.Node // the latest stage's output
	// alter, if set, replaces the input and the output of each layer.
	alter func(name string, n *ops.Node) *ops.Node
}

// begin starts an empty graph of a network.
func (t *Trace) begin(n *Network) *Graph {
	t.network, t.counts, t.exprs = n, map[string]int{}, gorgonia.NewGraph()
	t.graph = &Graph{Params: make([]*ops.Node, len(n.Params)), Statistics: make([]*ops.Node, len(n.Statistics))}
	return t.graph
}

// Training reports whether the graph is for a training step.
func (t *Trace) Training() bool { return t.training }

// BatchStatistics reports whether batch normalisation is to use the batch's own mean and variance.
func (t *Trace) BatchStatistics() bool { return t.training || t.batched }

// Outputs returns how many numbers the data need for each row.
func (t *Trace) Outputs() int { return t.network.Outputs }

// Classify reports whether the targets are classes.
func (t *Trace) Classify() bool { return t.network.Classify }

// Name returns the next name of a kind: fc1, fc2, ….
func (t *Trace) Name(kind string) string {
	t.counts[kind]++
	return kind + strconv.Itoa(t.counts[kind])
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
		*layout, *nodes = append(*layout, e), append(*nodes, nil)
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

// Stage records a layer, and returns its output.
func (t *Trace) Stage(s Stage, in, out *ops.Node) *ops.Node {
	if int64(len(t.graph.Stages)) >= limit.Layers.Most {
		panic(limit.Layers.Passed("the model"))
	}
	t.reach(in)
	unknown := s.Kind == "other" && s.Options == nil
	switch {
	case unknown:
		s.From = t.maker(out)
	case s.Kind == "add":
		terms := ops.Children(out)
		s.From = t.maker(terms[1-slices.Index(terms, in)])
	}
	if t.alter != nil && !unknown {
		out = t.alter(s.Name, out)
	}
	s.Node, s.Shape, t.last = out, RowShape(out), out
	t.graph.Stages = append(t.graph.Stages, s)
	return out
}

// InputName stands for the input among the names of stages.
const InputName = "input"

// enter returns what the first layer reads.
func (t *Trace) enter() *ops.Node {
	if t.last = t.graph.X; t.alter != nil {
		t.last = t.alter(InputName, t.last)
	}
	return t.last
}

// maker names the first stage whose output is n, if there is one.
func (t *Trace) maker(n *ops.Node) string {
	if n == t.graph.X {
		return InputName
	}
	if i := slices.IndexFunc(t.graph.Stages, func(s Stage) bool { return s.Node == n }); i >= 0 {
		return t.graph.Stages[i].Name
	}
	return ""
}

// reach records a stage of unknown kind if n is not the latest output, so that a
// list of known stages is always the whole truth about a network.
func (t *Trace) reach(n *ops.Node) {
	if n != t.last {
		t.Stage(Stage{Name: t.Name("other"), Kind: "other"}, t.last, n)
	}
}
