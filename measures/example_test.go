package measures_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

// Dead is the share of a layer's neurons that are on for none of some training rows.
type Dead struct {
	Layer string
}

func (Dead) Name() string { return "dead" }

// Plan is optional. It refuses, before step 1, a network without the layer.
func (d Dead) Plan(s measures.Setup) (measures.Plan, error) {
	for _, layer := range s.Layers {
		if layer.Name == d.Layer {
			return measures.Plan{}, nil
		}
	}
	return measures.Plan{}, measures.NotApplicable("the network has no layer %s", d.Layer)
}

func (d Dead) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	rows := v.Sample(200)
	layers, err := v.Activations(ctx, rows, d.Layer)
	if err != nil {
		return nil, err
	}
	outputs, alive := layers[0].Floats(), map[int]bool{}
	neurons := len(outputs) / rows.Len()
	for i, output := range outputs {
		if output > 0 {
			alive[i%neurons] = true
		}
	}
	return []measures.Value{{Key: "dead", Number: 1 - float64(len(alive))/float64(neurons)}}, nil
}

// A network that starts at zero never wakes a hidden neuron.
func ExampleMeasure() {
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(8), Init: gengap.Init{Scheme: "zeros"}, Steps: 10}
	res, err := gengap.Train(context.Background(), c, hooks.Measure(hooks.AtEnd(), Dead{Layer: "relu1"}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Value("dead").Number)

	_, err = res.Measure(context.Background(), Dead{Layer: "relu2"})
	fmt.Println(errors.Is(err, measures.ErrNotApplicable))
	// Output:
	// 1
	// true
}

func ExampleAs() {
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(8, 8), Steps: 1}
	res, err := gengap.Train(context.Background(), c)
	if err != nil {
		log.Fatal(err)
	}
	records, err := res.Measure(context.Background(), Dead{Layer: "relu1"}, measures.As("dead_later", Dead{Layer: "relu2"}))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range records {
		fmt.Println(r.Key, r.Options)
	}
	// Output:
	// dead layer=relu1
	// dead_later layer=relu2
}
