package catalog_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/models"
)

func ExampleFind() {
	entry, _ := catalog.Find("stability")
	fmt.Printf("%T gives a %s\n", entry.Measure, entry.Kind)
	// Output: retrain.Stability gives a bound term
}

// A preset leaves out what does not apply, and a window longer than the run is undefined.
func ExamplePreset() {
	usual, _ := catalog.Preset("default")
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(8), Steps: 20}
	res, err := gengap.Train(context.Background(), c, hooks.Measure(hooks.AtEnd(), usual...))
	if err != nil {
		log.Fatal(err)
	}
	for _, key := range []string{"path_norm", "ph_dim/euclidean"} {
		fmt.Println(key, "is defined:", res.Value(key).Undefined == "")
	}
	// Output:
	// path_norm is defined: true
	// ph_dim/euclidean is defined: false
}
