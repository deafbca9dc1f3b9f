package onnxwrite

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
)

// A builder adds nodes and constants to an ONNX graph. Its methods return the name of what they add.
type builder struct {
	model       *onnxpb.GraphProto
	layer       string   // that is being translated
	layerOfNode []string // for each node of the model
	constants   map[string]*onnxpb.TensorProto
	small       map[string]string // the names of lists and single numbers, by their text
}

func newBuilder() builder {
	return builder{model: new(onnxpb.GraphProto), constants: map[string]*onnxpb.TensorProto{}, small: map[string]string{}}
}

// attributes are a node's. Each is an int, a float64 or a []int.
type attributes map[string]any

func (b *builder) node(operator string, with attributes, inputs ...string) string {
	name := fmt.Sprintf("/%s/%s_%d", b.layer, operator, len(b.model.Node))
	node := &onnxpb.NodeProto{Name: name, OpType: operator, Input: inputs, Output: []string{name}}
	for _, key := range slices.Sorted(maps.Keys(with)) {
		a := &onnxpb.AttributeProto{Name: key}
		switch v := with[key].(type) {
		case int:
			a.Type, a.I = onnxpb.AttributeProto_INT, int64(v)
		case float64:
			a.Type, a.F = onnxpb.AttributeProto_FLOAT, float32(v)
		default:
			a.Type, a.Ints = onnxpb.AttributeProto_INTS, widen(v.([]int))
		}
		node.Attribute = append(node.Attribute, a)
	}
	b.model.Node, b.layerOfNode = append(b.model.Node, node), append(b.layerOfNode, b.layer)
	return name
}

// constant adds a tensor, under the name that is asked for unless that is empty or taken.
func (b *builder) constant(name string, of onnxpb.TensorProto_DataType, data []byte, shape ...int) string {
	if name == "" || name == inputName || name == outputName || b.constants[name] != nil {
		name = fmt.Sprintf("/%s/constant_%d", b.layer, len(b.constants))
	}
	b.constants[name] = &onnxpb.TensorProto{Name: name, DataType: of, Dims: widen(shape), RawData: data}
	b.model.Initializer = append(b.model.Initializer, b.constants[name])
	return name
}

func (b *builder) floats(name string, values []float32, shape ...int) string {
	return b.constant(name, onnxpb.TensorProto_FLOAT, npy.Bytes(values), shape...)
}

func (b *builder) scalar(x float64) string {
	key := fmt.Sprint(x)
	if b.small[key] == "" {
		b.small[key] = b.floats("", []float32{float32(x)})
	}
	return b.small[key]
}

func (b *builder) list(values ...int) string {
	key := fmt.Sprint(values)
	if b.small[key] == "" {
		var data []byte
		for _, v := range values {
			data = binary.LittleEndian.AppendUint64(data, uint64(v))
		}
		b.small[key] = b.constant("", onnxpb.TensorProto_INT64, data, len(values))
	}
	return b.small[key]
}

// reshape gives x as many rows of a shape as it fills.
func (b *builder) reshape(x string, row ...int) string {
	return b.node("Reshape", nil, x, b.list(slices.Insert(slices.Clone(row), 0, -1)...))
}

func (b *builder) transpose(x string, axes ...int) string {
	return b.node("Transpose", attributes{"perm": axes}, x)
}

func (b *builder) slice(x string, axis, from, to int) string {
	return b.node("Slice", nil, x, b.list(from), b.list(to), b.list(axis))
}

// pad adds zeros along one of the dims axes of x.
func (b *builder) pad(x string, dims, axis, before, after int) string {
	pads := make([]int, 2*dims)
	pads[axis], pads[dims+axis] = before, after
	return b.node("Pad", nil, x, b.list(pads...))
}

// sameConstants reports whether those of some names that are constants are the same in another graph.
func (b *builder) sameConstants(other *builder, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !proto.Equal(b.constants[name], other.constants[name]) })
}

func widen(values []int) (wide []int64) {
	for _, v := range values {
		wide = append(wide, int64(v))
	}
	return wide
}
