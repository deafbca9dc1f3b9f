package export

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// An array is a tensor whose bytes are made when its turn comes to be written.
type array struct {
	dtype safetensors.DType
	shape []int
	bytes func() []byte
}

func (a array) DType() safetensors.DType { return a.dtype }
func (a array) Data() []byte             { return a.bytes() }
func (a array) DataLen() uint64          { return uint64(elements(a.shape)) * a.dtype.Size() }

func (a array) Shape() []uint64 {
	shape := make([]uint64, len(a.shape))
	for i, n := range a.shape {
		shape[i] = uint64(n)
	}
	return shape
}

func elements(shape []int) int {
	n := 1
	for _, side := range shape {
		n *= side
	}
	return n
}

func floats(values []float32, shape []int) array {
	return array{safetensors.F32, shape, func() []byte { return npy.Bytes(values) }}
}

func integers(n int, at func(i int) int) array {
	return array{safetensors.I64, []int{n}, func() (bytes []byte) {
		for i := range n {
			bytes = binary.LittleEndian.AppendUint64(bytes, uint64(at(i)))
		}
		return bytes
	}}
}

// stacked is n rows of one shape, which fill gives one by one.
func stacked(n int, shape []int, fill func(i int, dst []float32)) array {
	return array{safetensors.F32, append([]int{n}, shape...), func() []byte {
		row := make([]float32, elements(shape))
		bytes := make([]byte, 0, 4*n*len(row))
		for i := range n {
			fill(i, row)
			bytes = append(bytes, npy.Bytes(row)...)
		}
		return bytes
	}}
}

// arrays are the content of a .safetensors file.
type arrays map[string]array

func (a arrays) add(tensors []measures.Tensor) arrays {
	for _, t := range tensors {
		a[t.Name] = floats(t.Floats(), t.Value.Shape())
	}
	return a
}

func (a arrays) write(w io.Writer, of string, args ...any) (string, error) {
	return fmt.Sprintf(of, args...), a.writeWith(w, map[string]string{})
}

func (a arrays) writeWith(w io.Writer, metadata map[string]string) error {
	metadata["format"] = "pt"
	return safetensors.SerializeToWriter(a, metadata, w)
}

func (j *job) writeWeights(w io.Writer, v measures.View, trainedOn seen.Rows) (string, error) {
	file, metadata, err := j.stateDict(v)
	if err != nil {
		return "", err
	}
	metadata[seen.Key] = trainedOn.String()
	return fmt.Sprintf("the %d parameters of step %d", v.Setup().Params, v.Step()), file.writeWith(w, metadata)
}

func (j *job) weights(_ context.Context, w io.Writer) (string, error) {
	rows, err := seen.After(store.Folder(j.run.Config.Dir), j.run.Imported, j.run.Config.Data)
	if err != nil {
		return "", err
	}
	return j.writeWeights(w, j.view, rows)
}

func (j *job) model(_ context.Context, w io.Writer) (string, error) {
	p, err := j.run.Predictor()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("the model of step %d, with its preprocessing", j.run.Step), p.Save(w)
}

func (j *job) onnx(_ context.Context, w io.Writer) (string, error) {
	p, err := j.run.Predictor()
	if err != nil {
		return "", err
	}
	j.note("It takes rows as 'gengap export DIR data' gives them, and gives the network's raw outputs.")
	return fmt.Sprintf("the network of step %d, without its preprocessing", j.run.Step), p.SaveONNX(w)
}

func (j *job) initial(_ context.Context, w io.Writer) (string, error) {
	if j.view.Setup().LacksStart() {
		return "", measures.ErrNoStart
	}
	rows, err := seen.Before(store.Folder(j.run.Config.Dir))
	if err != nil {
		return "", err
	}
	if start := j.run.Config.Init; start.Adversarial != nil || start.Whiten { // it was fitted to the training inputs
		rows = rows.With(j.run.Config.Data)
	}
	return j.writeWeights(w, j.view.Initial(), rows)
}

func (j *job) data(_ context.Context, w io.Writer) (string, error) {
	set, file := j.run.Config.Data, arrays{}
	splits := map[string]*data.Rows{"train": set.Train(), "test": set.Test()}
	if set.Validation().Len() > 0 {
		splits["validation"] = set.Validation()
	}
	for name, rows := range splits {
		file[name+"_x"] = stacked(rows.Len(), set.Shape(), rows.Input)
		file[name+"_y"] = integers(rows.Len(), rows.Label)
		if set.Classes() == 0 {
			file[name+"_y"] = stacked(rows.Len(), []int{set.Outputs()}, rows.Target)
		}
	}
	holds := fmt.Sprintf("%d training and %d test rows of %s", set.Train().Len(), set.Test().Len(), set.Name())
	return holds, file.writeWith(w, seen.MetadataOf(set))
}

// sample returns the training rows that the request asks for, and a file that lists their indices in train_x.
// otherwise is the default count. It fails if the rows, with so many numbers each, exceed the memory budget.
func (j *job) sample(otherwise measures.Count, numbers int) (measures.Rows, arrays, error) {
	rows := j.view.Sample(cmp.Or(j.Rows, otherwise))
	if j.Pick != nil {
		rows.Index = j.Pick
		if slices.Min(j.Pick) < 0 || slices.Max(j.Pick) >= rows.From.Len() {
			return rows, nil, fault.Inputf("--pick: the training rows are numbered from 0 to %d", rows.From.Len()-1)
		}
	}
	if bytes := 4 * int64(rows.Len()) * int64(numbers); bytes > j.run.Config.Memory {
		return rows, nil, fault.Inputf("the export %s of %d rows takes %.1f MB, and the memory budget is %.1f MB: "+
			"take fewer (--rows), or a larger budget (--memory)", j.What, rows.Len(), float64(bytes)/1e6, float64(j.run.Config.Memory)/1e6)
	}
	return rows, arrays{"rows": integers(rows.Len(), rows.At)}, nil
}

func (j *job) activations(ctx context.Context, w io.Writer) (string, error) {
	numbers := 0
	for _, layer := range j.view.Setup().Layers {
		if layer.Kind.IsActivation() {
			numbers += elements(layer.Shape)
		}
	}
	if numbers == 0 {
		return "", measures.NotApplicable("the network has no activation function")
	}
	rows, file, err := j.sample(measures.DefaultRows, numbers)
	if err != nil {
		return "", err
	}
	tensors, err := j.view.Activations(ctx, rows)
	if err != nil {
		return "", err
	}
	return file.add(tensors).write(w, "%d activations for each of %d training rows", numbers, rows.Len())
}
