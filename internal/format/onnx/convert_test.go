package onnx

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/testutil"
)

// A sketch is a file in the making, whose input is x and whose output is y.
type sketch struct{ *onnxpb.ModelProto }

func sketchOf(input ...int64) sketch {
	shape := new(onnxpb.TensorShapeProto)
	for _, side := range input {
		shape.Dim = append(shape.Dim, &onnxpb.TensorShapeProto_Dimension{DimValue: side})
	}
	return sketch{&onnxpb.ModelProto{
		OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: 17}},
		Graph: &onnxpb.GraphProto{
			Input:  []*onnxpb.ValueInfoProto{{Name: "x", Type: &onnxpb.TypeProto{TensorType: &onnxpb.TypeProto_Tensor{Shape: shape}}}},
			Output: []*onnxpb.ValueInfoProto{{Name: "y"}},
		},
	}}
}

// node adds a line such as "y = Softmax x axis=1". A list of whole numbers has commas, and a list of texts has bars.
func (s sketch) node(line string) sketch {
	words := strings.Fields(line)
	n := &onnxpb.NodeProto{Output: words[:1], OpType: words[2]}
	if op, classical := strings.CutPrefix(words[2], "ml."); classical {
		n.OpType, n.Domain = op, classicalDomain
	}
	for _, word := range words[3:] {
		name, text, isAttribute := strings.Cut(word, "=")
		if !isAttribute {
			n.Input = append(n.Input, word)
			continue
		}
		a := &onnxpb.AttributeProto{Name: name, Type: onnxpb.AttributeProto_INT}
		a.I, _ = strconv.ParseInt(text, 10, 64)
		for item := range strings.SplitSeq(text, ",") {
			number, _ := strconv.ParseInt(item, 10, 64)
			a.Ints = append(a.Ints, number)
		}
		if len(a.Ints) > 1 {
			a.Type = onnxpb.AttributeProto_INTS
		} else if strings.Contains(text, "|") {
			a.Type, a.Strings = onnxpb.AttributeProto_STRINGS, bytes.Split([]byte(text), []byte("|"))
		}
		n.Attribute = append(n.Attribute, a)
	}
	s.Graph.Node = append(s.Graph.Node, n)
	return s
}

func (s sketch) with(t *onnxpb.TensorProto) sketch {
	s.Graph.Initializer = append(s.Graph.Initializer, t)
	return s
}

func (s sketch) floats(name string, shape []int64, numbers ...float32) sketch {
	return s.with(&onnxpb.TensorProto{Name: name, Dims: shape, DataType: onnxpb.TensorProto_FLOAT, FloatData: numbers})
}

func (s sketch) ints(name string, numbers ...int64) sketch {
	return s.with(&onnxpb.TensorProto{Name: name, Dims: []int64{int64(len(numbers))}, DataType: onnxpb.TensorProto_INT64, Int64Data: numbers})
}

func (s sketch) bytes() []byte {
	content, _ := proto.Marshal(s.ModelProto)
	return content
}

func read(content []byte, dir string, data Data) (*Network, error) {
	file, err := decode(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), dir)
	if err != nil {
		return nil, err
	}
	return file.Convert(data)
}

// twoByTwo has the matrix w, which takes (a, b) to (a + 3b, 2a + 4b).
func twoByTwo(batch int64) sketch { return sketchOf(batch, 2).floats("w", []int64{2, 2}, 1, 2, 3, 4) }

var (
	pair    = Data{Shape: []int{2}, Outputs: 2}
	animals = Data{Shape: []int{2}, Outputs: 2, Classes: []string{"cat", "dog"}}
	square  = Data{Shape: []int{2, 2, 2}, Outputs: 8}
)

func TestNetworksKeepTheirOutputs(t *testing.T) {
	digits, kept := animals, square
	digits.Classes, kept.KeepNormalisation = []string{"2", "10"}, true
	for name, c := range map[string]struct {
		file   sketch
		data   Data
		want   []float64 // for the input 1, 2, …
		said   string
		layers int
	}{
		"classes by name":    {twoByTwo(0).node("z = MatMul x w").node("p = Softmax z").node("y = ml.ZipMap p classlabels_strings=dog|cat"), animals, []float64{10, 7}, "order of the data's classes", 1},
		"classes by value":   {twoByTwo(0).node("z = MatMul x w").node("y = ml.ZipMap z classlabels_strings=10.0|2.0"), digits, []float64{10, 7}, "order", 1},
		"numbered classes":   {twoByTwo(0).node("z = MatMul x w").node("y = ml.ZipMap z classlabels_int64s=0,1"), animals, []float64{7, 10}, "in that order: cat, dog", 1},
		"one logit":          {sketchOf(1, 2).floats("w", []int64{2, 1}, 1, 3).node("y = MatMul x w"), animals, []float64{0, 7}, "one logit", 1},
		"bounded targets":    {twoByTwo(1).node("z = MatMul x w").node("y = Sigmoid z"), pair, []float64{1 / (1 + math.Exp(-7)), 1 / (1 + math.Exp(-10))}, "", 2},
		"tied weights":       {twoByTwo(1).node("z = MatMul x w").node("y = MatMul z w"), pair, []float64{37, 54}, "fc2 with fc1", 2},
		"a shared product":   {twoByTwo(1).floats("c", []int64{2}, 1, -1).node("z = MatMul x w").node("s = Mul z c").node("y = Add s z"), pair, []float64{14, 0}, "diagonal", 3},
		"a shift in a ReLU":  {twoByTwo(1).floats("c", []int64{2}, 1, -1).node("r = Relu x").node("s = Sub c r").node("y = MatMul s w"), pair, []float64{-9, -12}, "", 2},
		"a dead branch":      {twoByTwo(1).node("z = Softmax x").node("y = MatMul x w"), pair, []float64{7, 10}, "", 1},
		"a moved output":     {sketchOf(1, 2, 2, 2).node("y = Transpose x perm=0,2,3,1"), square, []float64{1, 5, 2, 6, 3, 7, 4, 8}, "dense layer is added", 1},
		"scaled channels":    {sketchOf(1, 2, 2, 2).floats("c", []int64{2, 1, 1}, 2, 3).node("y = Mul x c"), kept, []float64{2, 4, 6, 8, 15, 18, 21, 24}, "diagonal", 1},
		"the largest pixels": {sketchOf(1, 2, 2, 2).node("t = Transpose x perm=0,2,3,1").node("y = ReduceMax t axes=1,2"), Data{Shape: square.Shape, Outputs: 2}, []float64{4, 8}, "", 1},
		"a product by pixel": {sketchOf(1, 2, 2, 2).floats("w", []int64{2, 1}, 1, 10).node("t = Transpose x perm=0,2,3,1").node("y = MatMul t w"),
			Data{Shape: square.Shape, Outputs: 4}, []float64{51, 62, 73, 84}, "", 1},
	} {
		net, err := read(c.file.bytes(), "", c.data)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got, err := run(t, net, c.data.Shape, c.data.Outputs, convert[float64](counting(sizeOf(c.data.Shape) + 1)[1:]))
		if err != nil || !slices.EqualFunc(got, c.want, agree) || !strings.Contains(strings.Join(net.Notes, " "), c.said) || len(net.Model) != c.layers {
			t.Errorf("%s gives %v (%v) by %d layers, with the notes %q", name, got, err, len(net.Model), net.Notes)
		}
	}
}

func TestALeadingNormalisationIsLeftToTheData(t *testing.T) {
	file := twoByTwo(1).floats("m", []int64{2}, 1, 2).floats("d", nil, 4).node("c = Sub x m").node("s = Div c d").node("y = MatMul s w")
	net, err := read(file.bytes(), "", pair)
	if err != nil || !slices.Equal(net.Mean, []float64{1, 2}) || !slices.Equal(net.Deviation, []float64{4, 4}) || len(net.Tensors) != 1 {
		t.Errorf("got %+v, %v", net, err)
	}
}

// nested returns a file with a graph in an attribute of a node of a graph, and so on.
func nested(depth int) []byte {
	var headers [][]byte
	for size := 0; len(headers) < 3*depth+1; {
		field := []protowire.Number{6, 5, 1}[len(headers)%3]
		if len(headers) == 3*depth {
			field = 7
		}
		header := protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.BytesType), uint64(size))
		headers, size = append(headers, header), size+len(header)
	}
	slices.Reverse(headers)
	return slices.Concat(sketchOf(1, 2).bytes(), slices.Concat(headers...))
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	doubling, deep := sketchOf(1, 2).floats("c0", []int64{1}, 1), sketchOf(1, 2).node("r0 = Relu x")
	for i := range 40 {
		doubling.node(fmt.Sprintf("c%d = Concat c%d c%[2]d axis=0", i+1, i))
	}
	wide := sketchOf(1, 2, 2, 2).node("x0 = Relu x")
	for i := range 18 {
		wide.node(fmt.Sprintf("x%d = Concat x%d x%[2]d axis=1", i+1, i))
	}
	for i := range 20_000 {
		deep.node(fmt.Sprintf("r%d = Relu r%d", i+1, i))
	}
	whole, image := twoByTwo(1).node("y = MatMul x w").bytes(), func() sketch { return sketchOf(1, 2, 2, 2) }
	for _, c := range []struct {
		content []byte
		data    Data
		said    string
	}{
		{twoByTwo(1).node("a = LSTM x").node("b = Elu a").node("y = ml.TreeEnsembleClassifier b").bytes(), pair, "does not read: Elu, LSTM, ai.onnx.ml.TreeEnsembleClassifier"},
		{twoByTwo(1).node("y = Relu x leak=1").bytes(), pair, `Relu node "y": its attribute "leak" is not read`},
		{twoByTwo(1).node("p = Softmax x").node("y = MatMul p w").bytes(), animals, `Softmax node "p": it is read only at the end`},
		{twoByTwo(1).node("z = MatMul x w").node("y = Softmax z").bytes(), pair, "the data is for regression"},
		{twoByTwo(1).node("z = MatMul x w").node("y = ml.ZipMap z classlabels_strings=ant|cat").bytes(), animals, `its classes are "ant, cat", and the data's are "cat, dog"`},
		{twoByTwo(0).ints("a", 0).node("m = ReduceMean x a").node("y = Sub x m").bytes(), pair, "across the rows"},
		{twoByTwo(2).node("t = Transpose x").node("y = MatMul t w").bytes(), pair, "across the rows"},
		{twoByTwo(4).ints("s", 2, 4).node("y = Reshape x s").bytes(), pair, "across the rows"},
		{twoByTwo(1).node("y = MatMul y w").bytes(), pair, "neither a stored tensor nor"},
		{twoByTwo(1).node("w = Relu x").bytes(), pair, "name of another value"},
		{whole, square, "takes inputs of shape [2], and the data's have the shape [2 2 2]"},
		{whole, Data{Shape: []int{2}, Outputs: 3}, "gives 2 numbers for a row, and the data need 3"},
		{image().node("t = Transpose x perm=0,1,3,2").node("y = Add x t").bytes(), square, "do not lie alike"},
		{image().node("t = Transpose x perm=0,2,1,3").node("y = MaxPool t kernel_shape=1,1").bytes(), square, "rearrangement"},
		{image().node("p = Pad x pads=0,0,1,1,0,0,1,1").node("y = MaxPool p kernel_shape=3,3").bytes(), square, "Pad node"},
		{image().node("y = ReduceMean x axes=1,2").bytes(), square, "all of an image's pixels"},
		{image().floats("w", []int64{1, 2, 1, 1}, 1, 1).node("y = Conv x w pads=0,0,99999,99999").bytes(), square, "do not fit"},
		{sketchOf(1, 2).floats("w", []int64{2, 2}, 1, 2, 3, float32(math.NaN())).node("y = MatMul x w").bytes(), pair, "not finite"},
		{sketchOf(1, 2).floats("w", []int64{2, 1 << 28}, 1).node("y = MatMul x w").bytes(), pair, "holds 1 numbers"},
		{sketchOf(1, 2).floats("w", []int64{1 << 32, 1 << 32}).node("y = MatMul x w").bytes(), pair, "the limit is"},
		{sketchOf(1, 2).ints("s", 2, 400_000_000).node("y = ConstantOfShape s").bytes(), pair, "far more numbers"},
		{doubling.bytes(), pair, "far more numbers"},
		{wide.node("y = GlobalMaxPool x18").bytes(), Data{Shape: square.Shape, OtherTask: true}, "numbers for a row"},
		{deep.bytes(), pair, "more than 2,000 layers"},
		{nested(100_000), pair, "does not read"},
		{protowire.AppendBytes(protowire.AppendTag(nil, 7, protowire.BytesType), bytes.Repeat([]byte{10, 0}, 2_000_000)), pair, "more than 1,000,000 fields"},
	} {
		if _, err := read(c.content, "", c.data); err == nil || !strings.Contains(err.Error(), c.said) {
			t.Errorf("got %v, want an error with %q", err, c.said)
		}
	}
	for length := range len(whole) {
		if _, err := read(whole[:length], "", pair); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("the first %d bytes give %v", length, err)
		}
	}
}

func TestWeightsBesideAFileStayInItsFolder(t *testing.T) {
	outer := t.TempDir()
	dir, raw := filepath.Join(outer, "model"), tensorOf(&value{data: []float64{0, 1, 2, 3, 4}}).Data
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{outer, dir} {
		if err := os.WriteFile(filepath.Join(folder, "w.bin"), raw, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	beside := func(location, offset string, names ...string) []byte {
		s, last := sketchOf(1, 2), "x"
		for _, name := range names {
			s.node(fmt.Sprintf("%s%s = MatMul %[1]s %[2]s", last, name)).with(&onnxpb.TensorProto{
				Name: name, Dims: []int64{2, 2}, DataType: onnxpb.TensorProto_FLOAT, DataLocation: onnxpb.TensorProto_EXTERNAL,
				ExternalData: []*onnxpb.StringStringEntryProto{{Key: "location", Value: location}, {Key: "offset", Value: offset}},
			})
			last += name
		}
		return s.node("y = Identity " + last).bytes()
	}
	net, err := read(beside("w.bin", "4", "w"), dir, pair)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := run(t, net, pair.Shape, 2, []float64{1, 2}); !slices.Equal(got, []float64{7, 10}) || len(net.Files) != 1 {
		t.Errorf("got %v (%v) of %v", got, err, net.Files)
	}
	refused := map[string][]byte{
		"leads out":    beside("../w.bin", "4", "w"),
		"out of the":   beside(filepath.Join(outer, "w.bin"), "4", "w"),
		"cut short":    beside("w.bin", "8", "w"),
		"offset":       beside("w.bin", "-4", "w"),
		"overlap":      beside("w.bin", "4", "w", "v"),
		`"absent.bin"`: beside("absent.bin", "4", "w"),
	}
	if os.Symlink(filepath.Join("..", "w.bin"), filepath.Join(dir, "link")) == nil {
		refused["escapes"] = beside("link", "4", "w")
	}
	for said, content := range refused {
		if _, err := read(content, dir, pair); err == nil || !strings.Contains(err.Error(), said) {
			t.Errorf("got %v, want an error with %q", err, said)
		}
	}
}

// Whatever the bytes, there is an error or a model, and no panic.
func FuzzConvert(f *testing.F) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "exporters", "*.onnx"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	f.Add(sketchOf(1, 6).ints("s", 1, 2, 3).ints("i", 1).node("r = Reshape x s").node("t = Transpose r perm=0,2,1").node("h = Shape t").
		node("g = Gather h i").node("c = ConstantOfShape g").node("f = Flatten t").node("y = Concat f x axis=1").bytes())
	dir := filepath.Join("testdata", "exporters")
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := decode(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), dir)
		if err != nil {
			return
		}
		for _, shape := range [][]int{{6}, {12}, {1, 6, 5}, {3, 16, 12}} {
			net, err := file.Convert(Data{Shape: shape, Outputs: 2, Classes: []string{"0", "1"}, OtherTask: true})
			if (net == nil) == (err == nil) {
				t.Fatal(net, err)
			}
		}
	})
}

// Changed bytes seldom leave a file whole, so here its parts are changed. A model that comes of it must have the
// shapes that the conversion reckoned with.
func TestAChangedFileIsRefusedOrRuns(t *testing.T) {
	dir, random := filepath.Join("testdata", "exporters"), rand.New(rand.NewPCG(1, 2))
	paths, _ := filepath.Glob(filepath.Join(dir, "*.onnx"))
	names, converted := slices.Sorted(maps.Keys(operators)), 0
	numbers := []int64{-2, -1, 0, 1, 1, 2, 2, 3, 5, math.MaxInt32, math.MaxInt64, math.MinInt64}
	for trial := range testutil.Size(3000, 300) {
		file, err := Open(paths[trial%len(paths)])
		if err != nil {
			t.Fatal(err)
		}
		nodes := file.model.Graph.Node
		for range 1 + random.IntN(2) {
			n, other, number := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))], numbers[random.IntN(len(numbers))]
			switch change := random.IntN(8); {
			case change == 0:
				n.OpType, n.Domain, n.Attribute = other.OpType, other.Domain, other.Attribute
			case change == 1:
				n.OpType, n.Domain, n.Attribute = names[random.IntN(len(names))], "", nil
			case change == 2 && len(n.Input) > 0:
				n.Input = n.Input[:len(n.Input)-1]
			case change == 3 && len(n.Input) > 0:
				n.Input[random.IntN(len(n.Input))] = other.Output[0]
			case len(n.Attribute) > 0:
				a := n.Attribute[random.IntN(len(n.Attribute))]
				if a.I, a.F = number, float32(number); len(a.Ints) > 0 {
					a.Ints[random.IntN(len(a.Ints))] = number
				}
				if raw := a.GetT().GetRawData(); a.GetT().GetDataType() == onnxpb.TensorProto_INT64 && len(raw) > 0 {
					little.PutUint64(raw[8*random.IntN(len(raw)/8):], uint64(number))
				}
			}
		}
		if file.checkOperators() != nil {
			continue
		}
		for _, shape := range [][]int{{6}, {12}, {1, 6, 5}, {3, 16, 12}} {
			data := Data{Shape: shape, Outputs: 3, Classes: []string{"0", "1", "2"}}
			if net, err := file.Convert(data); err == nil && trial%5 == 0 {
				converted++
				if _, err := run(t, net, shape, data.Outputs, make([]float64, sizeOf(shape))); err != nil {
					t.Errorf("trial %d, of %s: %v", trial, paths[trial%len(paths)], err)
				}
			}
		}
	}
	if converted == 0 {
		t.Error("no changed file was converted")
	}
}
