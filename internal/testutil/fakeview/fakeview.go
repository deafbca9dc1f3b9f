// Package fakeview lets tests take a measure without a trainer.
package fakeview

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

// An Array is a tensor as a fixture stores it.
type Array struct {
	Name  string
	Shape []int
	Data  []float32
}

// Tensors returns copies of the arrays, as a view gives them.
func Tensors(arrays ...Array) []measures.Tensor {
	tensors := make([]measures.Tensor, len(arrays))
	for i, a := range arrays {
		value := tensor.New(tensor.WithShape(a.Shape...), tensor.WithBacking(slices.Clone(a.Data)))
		tensors[i] = measures.Tensor{Name: a.Name, Value: value}
	}
	return tensors
}

// A View shows a fixed network. Methods that would have to run it are absent.
type View struct {
	measures.View
	Data           *data.Set
	Layers         []measures.Layer
	Trained, Fixed []Array // the weights, and the statistics
}

// Setup returns the data and the layers.
func (v View) Setup() measures.Setup { return measures.Setup{Data: v.Data, Layers: v.Layers} }

// Threads returns 2.
func (View) Threads() int { return 2 }

// Weights returns the trained arrays.
func (v View) Weights() []measures.Tensor { return Tensors(v.Trained...) }

// Statistics returns the fixed arrays.
func (v View) Statistics() []measures.Tensor { return Tensors(v.Fixed...) }

// Random returns the same stream each time.
func (View) Random(string) *rand.Rand { return rand.New(rand.NewPCG(0, 0)) }

// Sample returns the last n training rows.
func (v View) Sample(n measures.Count) measures.Rows {
	rows := measures.Rows{From: v.Data.Train()}
	for i := range n.Of(rows.From.Len()) {
		rows.Index = append(rows.Index, rows.From.Len()-1-i)
	}
	return rows
}

// Take returns a measure's values by key, and checks that those are the planned keys.
func Take(t *testing.T, m measures.Measure, v measures.View) map[string]measures.Value {
	t.Helper()
	plan, err := measures.PlanOf(m, v.Setup())
	if err != nil {
		t.Fatal(err)
	}
	values, err := m.Measure(t.Context(), v)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(values, plan.Keys, func(v measures.Value, key string) bool { return v.Key == key }) {
		t.Fatalf("the plan has the keys %v, but the values are %v", plan.Keys, values)
	}
	byKey := make(map[string]measures.Value)
	for _, value := range values {
		byKey[value.Key] = value
	}
	return byKey
}

// Load reads a JSON fixture.
func Load[T any](t *testing.T, path string) (fixture T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &fixture)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fixture
}
