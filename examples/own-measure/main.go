// Own-measure writes a measure: how many directions each hidden layer's activations spread over.
// That is the participation ratio (Σλ)²/Σλ² of their covariance's eigenvalues, which is k if
// k of them are equal and the rest are 0. The test puts it through measuretest.Check.
//
//	go run ./examples/own-measure
package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

func main() { lesson.Main(run) }

// participation is the measure. Its fields are its options, and are stored with each value.
type participation struct {
	Rows measures.Count // of the training rows; default 500
}

func (participation) Name() string { return "participation" }

// Plan is optional. Before step 1 it checks the options, and names the keys.
func (p participation) Plan(s measures.Setup) (measures.Plan, error) {
	if err := p.Rows.Fill(500); err != nil {
		return measures.Plan{}, err
	}
	plan := measures.Plan{Options: p}
	for _, layer := range s.Layers {
		if layer.Kind.IsActivation() {
			plan.Keys = append(plan.Keys, "participation/"+layer.Name)
		}
	}
	if plan.Keys == nil {
		return plan, measures.NotApplicable("the network has no hidden layer")
	}
	return plan, nil
}

// Measure sees the network through a view, which cannot change the training.
func (p participation) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	if err := p.Rows.Fill(500); err != nil {
		return nil, err
	}
	rows := v.Sample(p.Rows)
	layers, err := v.Activations(ctx, rows)
	if err != nil {
		return nil, err
	}
	var values []measures.Value
	for _, layer := range layers {
		value := measures.Value{Key: "participation/" + layer.Name, Number: ratio(layer.Floats(), rows.Len())}
		if math.IsNaN(value.Number) { // where no number exists, say why
			value.Undefined = "the layer gives the same for every row"
		}
		values = append(values, value)
	}
	return values, nil
}

// ratio needs no eigenvalues: Σλ is the covariance's trace, and Σλ² the sum of its squared entries.
func ratio(activations []float32, rows int) float64 {
	x := mat.NewDense(rows, len(activations)/rows, nil)
	for i, a := range activations {
		x.RawMatrix().Data[i] = float64(a)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, x, nil)
	return math.Pow(covariance.Trace()/covariance.Norm(2), 2)
}

func run(ctx context.Context, l *lesson.Lesson) (*gengap.Result, error) {
	set, err := l.Data(ctx, data.Options{TrainRows: lesson.Size(l, 10_000, 500)})
	if err != nil {
		return nil, err
	}
	res, err := gengap.Train(ctx, gengap.Config{Data: set, Model: models.MLP(64, 64, 64), Epochs: lesson.Size(l, 40, 5)},
		hooks.Measure(hooks.Schedule{Start: true, Epochs: 1}, participation{}),
	)
	if err != nil {
		return nil, err
	}
	keys := []string{"participation/relu1", "participation/relu2", "participation/relu3"}
	l.SayValues(res, "train_loss", "test_loss")
	l.SayValues(res, keys...)

	return res, l.Draw(lesson.Histories("own-measure", "The directions that each layer of 64 units spreads over, through training.",
		figure.Axis{Label: "participation ratio", Include: []float64{0}}, res, keys...))
}
