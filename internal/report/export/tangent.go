package export

import (
	"context"
	"errors"
	"io"

	"github.com/gengap/gengap/internal/network/sensitivity"
	"github.com/gengap/gengap/measures"
)

// tangentRows is few, since one row's factors are several times the size of the network.
const tangentRows = 10

func (j *job) tangent(ctx context.Context, w io.Writer) (string, error) {
	first, err := j.factors(ctx, 0)
	if errors.Is(err, measures.ErrNotApplicable) {
		return j.denseTangent(ctx, w)
	}
	if err != nil {
		return "", err
	}
	numbers := 0
	for _, t := range first {
		numbers += t.Value.Size()
	}
	rows, file, err := j.sample(tangentRows, numbers)
	if err != nil {
		return "", err
	}
	all := make([][]measures.Tensor, rows.Len())
	for i := range all {
		if all[i], err = j.factors(ctx, rows.At(i)); err != nil {
			return "", err
		}
	}
	for k, t := range first {
		file[t.Name] = stacked(rows.Len(), t.Value.Shape(), func(i int, dst []float32) { copy(dst, all[i][k].Floats()) })
	}
	return file.write(w, "each dense layer's delta and jacobian, for %d training rows", rows.Len())
}

// factors returns the factors of one training row's tangent sensitivity, as fc1.delta, fc1.jacobian, ….
func (j *job) factors(ctx context.Context, row int) (tensors []measures.Tensor, err error) {
	factors, err := j.view.Tangent(ctx, j.run.Config.Data.Train(), row)
	for _, f := range factors {
		tensors = append(tensors,
			measures.Tensor{Name: f.Layer + ".delta", Value: f.Delta}, measures.Tensor{Name: f.Layer + ".jacobian", Value: f.Jacobian})
	}
	return tensors, err
}

// denseTangent writes, under each parameter's name, [rows, its shape…, features].
// The numbers are held twice while they are written, and both count towards the
// memory budget; by default there are fewer rows if only fewer fit.
func (j *job) denseTangent(ctx context.Context, w io.Writer) (string, error) {
	setup := j.view.Setup()
	if setup.FirstOrderOnly {
		return "", measures.NotApplicable("the network has stock gorgonia ops, which give first derivatives only")
	}
	features := setup.Data.Features()
	held := 2 * setup.Params * features
	fit := j.run.Config.Memory / (4 * int64(max(held, 1)))
	rows, file, err := j.sample(measures.Count(min(tangentRows, max(fit, 1))), held)
	if err != nil {
		return "", err
	}
	weights := j.view.Weights()
	derivatives := make([][]float32, len(weights))
	for k, t := range weights {
		derivatives[k] = make([]float32, rows.Len()*t.Value.Size()*features)
		file[t.Name] = floats(derivatives[k], append(append([]int{rows.Len()}, t.Value.Shape()...), features))
	}
	operator := sensitivity.NewOperator(ctx, j.view, rows, func() {})
	for at := range rows.Len() * features {
		row, feature := at/features, at%features
		column, err := operator.Column(row, feature)
		if err != nil {
			return "", err
		}
		for k, t := range weights {
			size := t.Value.Size()
			for i, s := range column[:size] {
				derivatives[k][(row*size+i)*features+feature] = s
			}
			column = column[size:]
		}
	}
	return file.write(w, "∂²f/∂θ∂x in full, %d × %d numbers for each of %d training rows", setup.Params, features, rows.Len())
}
