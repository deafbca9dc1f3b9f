package nn_test

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// gain multiplies each feature by a parameter of its own, which starts at 1.
type gain struct{}

func (gain) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	factors := b.Param(b.Name("gain")+".weight", 1, x.Shape()[1])
	return gorgonia.BroadcastHadamardProd(x, factors, nil, []byte{0})
}

// A layer of your own is a Build method. This one learns that the targets are
// 2 and −3 times the inputs.
func ExampleLayer() {
	set, err := data.FromSlices(data.Slices{
		Shape:  []int{2},
		TrainX: []float32{1, 2, -1, 1, 2, -1}, TrainY: []float32{2, -6, -2, -3, 4, 3},
		TestX: []float32{3, 3}, TestY: []float32{6, -9},
	}, data.Options{Unscaled: true})
	if err != nil {
		log.Fatal(err)
	}
	res, err := gengap.Train(context.Background(), gengap.Config{Data: set, Model: gain{}, Optimizer: optim.SGD{LR: 0.05}, Steps: 200})
	if err != nil {
		log.Fatal(err)
	}
	if err := res.Inspect(func(v measures.View) error {
		learnt := v.Weights()[0]
		fmt.Printf("%s %.3f\n", learnt.Name, learnt.Floats())
		return nil
	}); err != nil {
		log.Fatal(err)
	}
	// Output: gain1.weight [2.000 -3.000]
}
