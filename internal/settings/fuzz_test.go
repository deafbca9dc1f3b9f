package settings

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/ops"
	textformat "github.com/gengap/gengap/internal/format/text"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/nn"
)

// parsed returns nil for a value that is refused, which it must be as bad input.
func parsed(t *testing.T, flag, text string) *Run {
	r, err := Parse(Values{flag: {Texts: []string{text}}}, Extras{})
	if err != nil {
		wantInputError(t, text, err, "")
		return nil
	}
	return r
}

// FuzzModel checks that a model's name gives the model back, and that tracing it ends in a network or an error.
func FuzzModel(f *testing.F) {
	for _, text := range []string{"mlp:20,3", "cnn:4,8/16", "resnet:4,8", "standard-cnn:2", "lru:states=4,blocks=1", "s5:mixing=mlp", "ode:solver=euler", "lpv"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := parsed(t, "model", text)
		if r == nil {
			return
		}
		name := Extras{}.ModelName(r.Config.Model)
		if again := parsed(t, "model", name); again == nil || (Extras{}).ModelName(again.Config.Model) != name {
			t.Fatalf("%q is named %q, which gives %+v", text, name, again)
		}
		n, err := network.New(network.Spec{
			Model: func(t *network.Trace, x *ops.Node) (*ops.Node, error) {
				return r.Config.Model.Build((*nn.Builder)(t), x)
			},
			Loss: func(t *network.Trace, output, target *ops.Node) (*ops.Node, error) {
				return nn.CrossEntropy{}.Rows((*nn.Builder)(t), output, target)
			},
			Input: []int{1, 16, 16}, Outputs: 3, Classify: true,
		})
		if err == nil && n.Params.Size() < 3 || err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Fatalf("%q gives %+v and %v", text, n, err)
		}
	})
}

// FuzzMeasure checks that white space around a request does not change it.
func FuzzMeasure(f *testing.F) {
	for _, text := range []string{"ph_dim:window=50,metric=loss@epoch", "hessian:density,as=h@2epochs", "margin@10", "bounds@end", "none", "magnitude:scale=1e-3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := parsed(t, "measure", text)
		if r == nil {
			return
		}
		if spaced := parsed(t, "measure", " "+text+" "); spaced == nil || !reflect.DeepEqual(r.Measures, spaced.Measures) {
			t.Fatalf("%q gives %+v, and between spaces %+v", text, r.Measures, spaced)
		}
	})
}

// FuzzFile checks that the text of a sweep is refused, or that each of its runs is understood or refused.
func FuzzFile(f *testing.F) {
	for _, text := range []string{
		"\ufeffseeds = 2\r\nnoise = 'stable:alpha=1.7,sigma=0.1'\r\n[grid]\r\nlr = { from = 0.001, to = 0.1, count = 3, log = true }\r\n",
		"until = 'plateau:change=0.02@1000'\nsteps = 9\n[[runs]]\ninit = 'adversarial:copies=2'\n[[runs]]\nschedule = 'cosine'\nmemory = '1GB'\n",
		"measure = ['margin', 'path_norm']\nlines = '2-9'\n[grid]\nbatch = [1, { from = 2, to = 4 }]\n[[chart]]\nx = 'batch'\ny = ['gap']\n",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		text, err := textformat.Decode(string(content), textformat.UTF8)
		if err != nil {
			return
		}
		s, err := ParseSweep("fuzzed.toml", []byte(text), nil)
		if err != nil {
			wantInputError(t, text, err, "fuzzed.toml")
			return
		}
		for _, point := range s.Points[:min(len(s.Points), 4)] {
			if _, err := Parse(point, Extras{}); err != nil {
				wantInputError(t, text, err, "")
			}
		}
	})
}
