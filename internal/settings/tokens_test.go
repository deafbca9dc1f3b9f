package settings

import (
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/models"
)

func TestTokensGetATransformerUnlessAnotherModelIsNamed(t *testing.T) {
	for line, want := range map[string]bool{
		"data=modular:prime=7": true, "data=words.csv tokens=9 heads=2": true, "data=modular model=mlp:64,64": false, "data=digits": false,
	} {
		if _, got := parse(t, line).Config.Model.(models.Transformer); got != want {
			t.Errorf("%s: the model is a transformer: %t, want %t", line, got, want)
		}
	}
	set, err := data.Load(t.Context(), "modular:prime=7", data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c, err := gengap.Check(gengap.Config{Data: set})
	if _, ok := c.Model.(models.Transformer); err != nil || !ok {
		t.Errorf("from Go the model is %T, with the error %v", c.Model, err)
	}
}
