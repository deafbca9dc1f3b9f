package onnx

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"google.golang.org/protobuf/proto"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/inference"
	"github.com/gengap/gengap/nn"
)

// unclaimed matches the cases of known operators that lie beyond what docs/onnx.md claims. They must be refused, or else be right.
var unclaimed = regexp.MustCompile(strings.Join([]string{
	`u?int8|INT4|FLOAT8|STRING|BFLOAT16|to_FLOAT16|bool|empty_set|^identity_(opt|sequence)`, // types
	`training`,
	`pool_[13]d|pool_2d_dilations`,
	`^gemm_(all_attributes|transposeA|default_matrix_bias)$|^matmul_[34]d`, // rows that mix, or differ in their weights
	`^gelu_tanh|^erf$|_pad(_.*axes)?$|array_feature_extractor`,
	`^reduce_(max|mean|prod)_`,                                                                       // over other axes than pixels, or than all of a constant's
	`softmax_(axis_[012]|default_axis|negative_axis)$|^argmax_(default_axis|.*random|.*select_last)`, // not over all of a row
	`^layer_normalization_(.d_axis0|2d_axis_negative_2|3d_axis(2|_negative_[13])|4d|default)|^group_normalization_.*expanded`,
}, "|"))

// A standardCase is one of ONNX's own tests of an operator.
type standardCase struct {
	file    *File
	inputs  []*onnxpb.TensorProto
	outputs []*onnxpb.TensorProto
}

// GENGAP_TEST_ONNX names the folder onnx/backend/test/data/node of ONNX 1.17.0.
func TestOperatorsPassTheStandardsCases(t *testing.T) {
	root := os.Getenv("GENGAP_TEST_ONNX")
	if root == "" {
		t.Skip("GENGAP_TEST_ONNX is not set")
	}
	dirs, _ := filepath.Glob(filepath.Join(root, "test_*"))
	passed, refused, covered := 0, 0, map[string]bool{}
	for _, dir := range dirs {
		file, err := Open(filepath.Join(dir, "model.onnx"))
		if err != nil && strings.Contains(err.Error(), "operators that gengap does not read") {
			continue
		} else if err != nil {
			t.Fatal(dir, err)
		}
		file.model.Graph.Output = file.model.Graph.Output[:1] // the others are masks, indices and statistics
		name := strings.TrimPrefix(filepath.Base(dir), "test_")
		c := standardCase{file, tensorsIn(dir, "input"), tensorsIn(dir, "output")}
		var refusals []string
		for _, way := range []func(*testing.T) ([]float64, error){c.asConstants, c.asNetwork} {
			got, err := way(t)
			if err != nil {
				refusals = append(refusals, err.Error())
			} else if want, err := c.decoded(c.outputs[0]); err != nil || !slices.EqualFunc(got, want.data, agree) {
				t.Errorf("%s gives %.4v, and should give %.4v (%v)", name, got[:min(8, len(got))], want.data[:min(8, len(want.data))], err)
			}
		}
		if len(refusals) == 2 {
			refused++
			if !unclaimed.MatchString(name) {
				t.Errorf("%s is refused: %s", name, strings.Join(refusals, "; "))
			}
			continue
		}
		passed++
		for _, n := range file.model.GetGraph().GetNode() {
			covered[operatorName(n)] = true
		}
	}
	t.Logf("%d cases pass, of %d operators; %d are refused as beyond the claims", passed, len(covered), refused)
	for name := range operators {
		// These are read only in ways that none of their cases has. The exporters' networks and the other tests have those.
		if !covered[name] && !slices.Contains([]string{"Erf", "Pad", "ReduceMean", "ReduceMax"}, name) && !strings.HasPrefix(name, classicalDomain) {
			t.Errorf("no case of %s has passed", name)
		}
	}
}

func agree(got, want float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-5+1e-4*math.Abs(want)
}

// tensorsIn leaves a tensor empty if its file holds something else, such as a sequence.
func tensorsIn(dir, prefix string) (tensors []*onnxpb.TensorProto) {
	paths, _ := filepath.Glob(filepath.Join(dir, "test_data_set_0", prefix+"_*.pb"))
	for _, path := range paths {
		t := new(onnxpb.TensorProto)
		if content, err := os.ReadFile(path); err != nil || proto.Unmarshal(content, t) != nil {
			t.Reset()
		}
		tensors = append(tensors, t)
	}
	return tensors
}

func (c standardCase) decoded(t *onnxpb.TensorProto) (v *value, err error) {
	converter := c.file.converter(Data{})
	v = new(value)
	return v, converter.try(func() { *v = *converter.stored(t) })
}

// withStored returns the case's file with its inputs stored in it, from one of them on.
func (c standardCase) withStored(first int) *File {
	model := proto.Clone(c.file.model).(*onnxpb.ModelProto)
	for i := first; i < len(c.inputs); i++ {
		t := proto.Clone(c.inputs[i]).(*onnxpb.TensorProto)
		t.Name = model.Graph.Input[i].GetName()
		model.Graph.Initializer = append(model.Graph.Initializer, t)
	}
	return &File{model: model}
}

// asConstants works out the case as a file's constants are.
func (c standardCase) asConstants(t *testing.T) (outputs []float64, err error) {
	file := c.withStored(0)
	converter, graph := file.converter(Data{}), file.model.GetGraph()
	err = converter.try(func() {
		converter.run(graph.GetNode())
		y := converter.value(graph.GetOutput()[0].GetName())
		require(y.classes == nil, "it gives texts")
		if outputs = y.data; !slices.Equal(convert[int64](y.shape), c.outputs[0].GetDims()) {
			t.Errorf("%s gives the shape %v, and should give %v", graph.GetName(), y.shape, c.outputs[0].GetDims())
		}
	})
	return outputs, err
}

// asNetwork converts the case with its first input as a batch of rows, and runs the layers.
func (c standardCase) asNetwork(t *testing.T) ([]float64, error) {
	if len(c.inputs) == 0 {
		return nil, errors.New("it has no input")
	}
	x, err := c.decoded(c.inputs[0])
	if err != nil || len(x.shape) == 0 || len(x.data) == 0 || x.integer {
		return nil, cmp.Or(err, errors.New("its input is no batch of fractions"))
	}
	data := Data{Shape: x.shape[1:], OtherTask: true, KeepNormalisation: true}
	if len(data.Shape) != 3 {
		data.Shape = []int{sizeOf(data.Shape)}
	}
	read, err := c.withStored(1).Convert(data)
	if err != nil {
		return nil, err
	}
	width, labels := sizeOf(convert[int](c.outputs[0].GetDims()))/x.shape[0], c.file.model.GetGraph().GetNode()[0].GetOpType() == "ArgMax"
	if labels { // the model gives the scores
		width = sizeOf(data.Shape)
	}
	outputs, err := run(t, read, data.Shape, width, x.data)
	if err != nil {
		t.Errorf("%s is converted, and cannot be run: %v", c.file.model.GetGraph().GetName(), err)
	}
	var finished []float64
	for row := range slices.Chunk(outputs, width) {
		if labels {
			row = []float64{float64(floats.MaxIdx(row))}
		}
		if read.ending != "" {
			floats.AddConst(-floats.LogSumExp(row), row)
		}
		for i := 0; read.ending == "Softmax" && i < len(row); i++ {
			row[i] = math.Exp(row[i])
		}
		finished = append(finished, row...)
	}
	return finished, err
}

// run gives a network's outputs for some rows.
func run(t testing.TB, read *Network, shape []int, outputs int, x []float64) ([]float64, error) {
	n, err := network.New(network.Spec{
		Input: shape, Outputs: outputs,
		Model: func(trace *network.Trace, x *ops.Node) (*ops.Node, error) {
			if len(read.Tensors) == 0 { // a network must have a parameter
				(*nn.Builder)(trace).Param("spare.weight", 0, 1)
			}
			return read.Model.Build((*nn.Builder)(trace), x)
		},
		Loss: func(trace *network.Trace, output, target *ops.Node) (*ops.Node, error) {
			return nn.SquaredError{}.Rows((*nn.Builder)(trace), output, target)
		},
	})
	if err != nil {
		return nil, err
	}
	values := network.Values{Weights: []float32{0}}
	if len(read.Tensors) > 0 {
		if values, err = read.Tensors.Named(n); err != nil {
			return nil, err
		}
	}
	engine, err := inference.New(n, values)
	if err != nil {
		return nil, err
	}
	y, _, err := engine.Run(t.Context(), batch{convert[float32](x), sizeOf(shape)}, 1)
	return convert[float64](y), err
}

type batch struct {
	x     []float32
	width int
}

func (b batch) Len() int                     { return len(b.x) / b.width }
func (b batch) Input(row int, dst []float32) { copy(dst, b.x[row*b.width:][:b.width]) }
func (batch) Target(_ int, dst []float32)    { clear(dst) }
