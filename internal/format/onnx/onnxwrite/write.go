// Package onnxwrite writes a network in evaluation mode as an ONNX model.
//
// It translates the traced graph op by op, so it needs to know no layer: test views, and a user's layers that are made
// of gengap's ops, come with it. Whatever depends on the weights alone is computed here, and stored as a constant.
package onnxwrite

import (
	"fmt"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/network"
)

// The versions are those of ONNX 1.12, the first to have layer normalisation.
const (
	opset     = 17
	irVersion = 8
)

// The names of the model's input and output, and of their first axis, which may have any length.
const (
	inputName  = "input"
	outputName = "output"
	rowsName   = "rows"
)

// Write writes a network with its values. Images enter as [rows, channels, height, width].
// The error names the first layer that ONNX cannot express.
func Write(w io.Writer, n *network.Network, values network.Values, metadata ...*onnxpb.StringStringEntryProto) error {
	graph, err := translate(n, values)
	if err != nil {
		return fault.Inputf("the model cannot be written as ONNX: %w", err)
	}
	model := &onnxpb.ModelProto{
		IrVersion: irVersion, OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: opset}},
		ProducerName: "gengap", Graph: graph, MetadataProps: metadata,
	}
	if proto.Size(model) > math.MaxInt32 {
		return fault.Inputf("the model is larger than the 2 GB that an ONNX file can hold")
	}
	content, err := proto.Marshal(model)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

// translate traces the network for two numbers of rows. The nodes whose shapes differ are those that have
// a part for each row, and the model takes any number of rows if both traces give the same one.
func translate(n *network.Network, values network.Values) (*onnxpb.GraphProto, error) {
	two, err := newTranslator(n, values, 2)
	if err != nil {
		return nil, err
	}
	three, err := newTranslator(n, values, 3)
	if err != nil {
		return nil, err
	}
	if err := two.pairWith(three); err != nil {
		return nil, err
	}
	for _, t := range []*translator{two, three} {
		if err := ops.Try(t.run); err != nil {
			return nil, err
		}
	}
	for i, node := range two.model.Node {
		if i >= len(three.model.Node) || !proto.Equal(node, three.model.Node[i]) || !two.sameConstants(&three.builder, node.Input) {
			return nil, fmt.Errorf(dependsOnRows, two.layerOfNode[i])
		}
	}
	two.model.Name = "gengap"
	two.model.Input = []*onnxpb.ValueInfoProto{batchOf(inputName, n.Input...)}
	two.model.Output = []*onnxpb.ValueInfoProto{batchOf(outputName, n.Outputs)}
	return two.model, nil
}

const dependsOnRows = "layer %s does not treat each row on its own"

// A translator turns one trace into an ONNX graph. Like the ops, its methods fail by panicking.
type translator struct {
	builder
	trace   *network.Graph
	rows    int
	order   []*ops.Node
	layerOf map[*ops.Node]string
	perRow  map[*ops.Node]bool      // the node has a part for each row; any other is a constant
	numbers map[*ops.Node][]float32 // of the constants that are known so far
	names   map[*ops.Node]string    // of the parameters and statistics
	values  map[*ops.Node]value     // of the nodes that have been translated
	done    map[form]string
}

func newTranslator(n *network.Network, values network.Values, rows int) (*translator, error) {
	g, err := n.Graph(rows, false, tensor.Float32)
	if err != nil {
		return nil, err
	}
	t := &translator{
		builder: newBuilder(), trace: g, rows: rows, order: ops.Ancestry(g.Output),
		layerOf: map[*ops.Node]string{}, perRow: map[*ops.Node]bool{}, numbers: map[*ops.Node][]float32{},
		names: map[*ops.Node]string{}, values: map[*ops.Node]value{}, done: map[form]string{},
	}
	t.bind(n.Params, g.Params, values.Weights)
	t.bind(n.Statistics, g.Statistics, values.Statistics)
	t.layerOf[g.X] = network.InputName
	for _, l := range g.Layers {
		t.assign(l.Node, l.Name)
	}
	t.assign(g.Output, outputName)
	return t, nil
}

func (t *translator) bind(layout network.Layout, nodes []*ops.Node, flat []float32) {
	for i, node := range nodes {
		if node != nil {
			t.numbers[node], t.names[node] = layout[i].Of(flat), layout[i].Name
		}
	}
}

// assign gives a layer a node, and all that it reads which no earlier layer has.
func (t *translator) assign(n *ops.Node, layer string) {
	if t.layerOf[n] == "" {
		t.layerOf[n] = layer
		for _, child := range ops.Children(n) {
			t.assign(child, layer)
		}
	}
}

// pairWith finds the nodes of both traces that have a part for each row. That must be their first axis.
func (t *translator) pairWith(other *translator) error {
	for i, n := range t.order {
		if ops.Stock(n) {
			return fmt.Errorf("layer %s has gorgonia's op %v; make it from those of package nn/op", t.layerOf[n], n.Op())
		}
		if i >= len(other.order) {
			return fmt.Errorf(dependsOnRows, t.layerOf[n])
		}
		twin := other.order[i]
		a, b := n.Shape(), twin.Shape()
		perRow := !slices.Equal(a, b)
		_, fill := ops.Of(n).(ops.Fill) // It does not read its input.
		readsRows := !fill && slices.ContainsFunc(ops.Children(n), func(c *ops.Node) bool { return t.perRow[c] })
		if !perRow && readsRows || perRow && (len(a) != len(b) || a[0]*other.rows != b[0]*t.rows || !slices.Equal(a[1:], b[1:])) {
			return fmt.Errorf(dependsOnRows, t.layerOf[n])
		}
		t.perRow[n], other.perRow[twin] = perRow, perRow
	}
	return nil
}

func (t *translator) run() error {
	t.values[t.trace.X] = value{inputName, t.trace.X.Dims() == 4}
	result := t.plain(t.trace.Output)
	if last := len(t.model.Node) - 1; last < 0 || t.model.Node[last].Output[0] != result {
		t.node("Identity", nil, result)
	}
	t.model.Node[len(t.model.Node)-1].Output[0] = outputName
	return nil
}

func batchOf(name string, row ...int) *onnxpb.ValueInfoProto {
	shape := &onnxpb.TensorShapeProto{Dim: []*onnxpb.TensorShapeProto_Dimension{{DimParam: rowsName}}}
	for _, side := range row {
		shape.Dim = append(shape.Dim, &onnxpb.TensorShapeProto_Dimension{DimValue: int64(side)})
	}
	return &onnxpb.ValueInfoProto{
		Name: name, Type: &onnxpb.TypeProto{TensorType: &onnxpb.TypeProto_Tensor{ElemType: onnxpb.TensorProto_FLOAT, Shape: shape}},
	}
}
