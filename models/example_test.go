package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// A model's sizes of input and output come from the data: here 1×8×8 pixels and 10 classes.
func ExampleCNN() {
	model := models.CNN([]int{4}, 16).With(models.Options{Activation: nn.Tanh{}})
	res, err := gengap.Train(context.Background(), gengap.Config{Data: data.Digits(), Model: model, Steps: 1})
	if err != nil {
		log.Fatal(err)
	}
	err = res.Inspect(func(v measures.View) error {
		for _, layer := range v.Setup().Layers {
			fmt.Println(layer.Name, layer.Shape)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// conv1 [4 8 8]
	// tanh1 [4 8 8]
	// maxpool1 [4 4 4]
	// fc1 [16]
	// tanh2 [16]
	// fc2 [10]
}
