// Own-layer writes a layer from package op: the activation x·sigmoid(βx) of Ramachandran
// et al. 2017, with a β that each unit learns. It is x/2 at β = 0, and nears ReLU as β grows.
// Its derivatives come by themselves, and the test checks them against differences.
//
//	go run ./examples/own-layer
package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/nn/op"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

type swish struct{}

// Build adds the layer to a graph, in which x is [rows, units].
func (swish) Build(b *nn.Builder, x *op.Node) (*op.Node, error) {
	beta := b.Param(b.Name("swish")+".beta", 1, x.Shape()[1]) // one for each unit, starting at 1
	return op.Mul(x, op.Sigmoid(op.Mul(x, beta))), nil
}

func run(ctx context.Context, l *lesson.Lesson) (*gengap.Result, error) {
	set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 10_000, 500)})
	if err != nil {
		return nil, err
	}
	res, err := gengap.Train(ctx, gengap.Config{
		Data:      set,
		Model:     nn.Sequential{nn.Dense{Out: 32}, swish{}, nn.Dense{Out: 32}, swish{}, nn.Dense{}},
		Optimizer: optim.Adam{LR: 0.01},
		Epochs:    lesson.Size(l, 30, 10),
	})
	if err != nil {
		return nil, err
	}
	l.SayValues(res, "train_loss", "test_loss", "test_error")

	// The layer's parameters are trained, stored and shown like any others.
	var betas []float32
	err = res.Inspect(func(v measures.View) error {
		for _, w := range v.Weights() {
			if strings.HasSuffix(w.Name, ".beta") {
				l.Say("%s began at 1, and now lies between %.2f and %.2f", w.Name, slices.Min(w.Floats()), slices.Max(w.Floats()))
				betas = append(betas, w.Floats()...)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	return res, l.Draw(figure.Figure{
		Name: "own-layer", Caption: "The activation at the start, and in the units with the least and the greatest β at the end.",
		X: figure.Axis{Label: "x"}, Y: figure.Axis{Label: "x·sigmoid(βx)"},
		Marks: []figure.Mark{curve("start", 1, figure.Muted), curve("least", slices.Min(betas), 0), curve("greatest", slices.Max(betas), 1)},
	})
}

func curve(name string, beta float32, color figure.Color) figure.Line {
	line := figure.Line{Style: figure.Style{Label: fmt.Sprintf("%s: β = %.2f", name, beta), Color: color}}
	for x := -4.0; x <= 2; x += 1.0 / 16 {
		line.X, line.Y = append(line.X, x), append(line.Y, x/(1+math.Exp(-float64(beta)*x)))
	}
	return line
}
