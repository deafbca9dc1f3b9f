package trainer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
)

// noise adds an optim.Noise to the weights. It is a list of terms, each an instruction on a range of
// θ: a Langevin term for each run of a part's parameters, and a stable term for each trained tensor.
type noise struct {
	trainer *Trainer
	code    []network.Instruction
	layers  []string // of each term; empty for a Langevin one
	parts   []int    // of each term, whose rate it takes
	buffer  network.Buffer
	values  []float32 // each term's scale and α
	mixing  random.Stream
}

func newNoise(t *Trainer) (*noise, error) {
	n, params := &noise{trainer: t, mixing: t.stream("stable/mixing")}, t.Network.Params
	var err error
	if n.buffer, err = t.device.Floats(4 * len(params)); err != nil {
		return nil, err
	}
	add := func(part int, layer, purpose string, stable bool, from, to int) {
		draws := [2]backend.Draw{t.draw(purpose + "/angle"), t.draw(purpose + "/radius")}
		op := backend.AddNoise{Stable: stable, Draws: draws, First: from}
		law := n.buffer.Slice(len(n.values), len(n.values)+2)
		n.code = append(n.code, backend.Apply(op, t.storage.Weights.Slice(from, to), law))
		n.layers, n.parts = append(n.layers, layer), append(n.parts, part)
		n.values = append(n.values, 0, 0)
	}
	for i, p := range t.update.parts {
		for _, span := range p.entries.Spans() {
			if t.Noise.Langevin > 0 {
				add(i, "", "langevin", false, span[0].Offset, span.Size())
			}
		}
	}
	for _, e := range params {
		if part := t.update.partOf(e); part >= 0 && t.Noise.Stable > 0 {
			add(part, e.Layer(), "stable", !t.Noise.Isotropic, e.Offset, e.Offset+e.Size())
		}
	}
	return n, nil
}

// checkNoise refuses a noise that names a layer which the network lacks.
func (o Options) checkNoise() error {
	layers := o.Network.Params.LayerNames()
	for layer := range o.Noise.LayerAlpha {
		if !slices.Contains(layers, layer) {
			return fault.Inputf("the noise names a layer %q; those with parameters are %v", layer, layers)
		}
	}
	return nil
}

// prepare sets each term's scale and α for a step, after the update has been prepared.
func (n *noise) prepare(step int) error {
	if len(n.code) == 0 {
		return nil
	}
	o := &n.trainer.Noise
	var theta []float32
	if o.AlphaAt != nil {
		theta = n.trainer.Network.Params.ToTorch(network.Fetch(n.trainer.storage.Weights))
	}
	for i, layer := range n.layers {
		rate := n.trainer.update.rate(n.parts[i])
		if layer == "" {
			n.values[2*i] = float32(o.Langevin * math.Sqrt(rate))
			continue
		}
		alpha := cmp.Or(o.LayerAlpha[layer], o.Alpha)
		if o.AlphaAt != nil {
			if alpha = o.AlphaAt(step, layer, theta); !(alpha > 0 && alpha <= 2) {
				return fmt.Errorf("the noise's alpha for %s at step %d is %v, outside (0, 2]", layer, step, alpha)
			}
		}
		scale := math.Log(o.Stable) + math.Log(rate)/alpha // its logarithm, as AddNoise takes it
		if o.Isotropic {
			scale = math.Exp(scale + math.Log(2*n.subordinator(step, alpha))/2)
		}
		n.values[2*i], n.values[2*i+1] = float32(scale), float32(alpha)
	}
	n.buffer.Write(n.values)
	return nil
}

// subordinator draws A with E exp(−sA) = exp(−s^(α/2)), by Kanter's formula. Then √(2A)·N(0, I) is
// isotropic α-stable noise. All layers with the same α get the same A in a step.
func (n *noise) subordinator(step int, alpha float64) float64 {
	words := n.mixing.Block(uint64(step), math.Float32bits(float32(alpha)))
	uniform := func(high, low uint32) float64 { return (float64(uint64(high)<<20|uint64(low>>12)) + 0.5) / (1 << 52) }
	a, u, w := alpha/2, math.Pi*uniform(words[0], words[1]), -math.Log(uniform(words[2], words[3]))
	return math.Sin(a*u) / math.Pow(math.Sin(u), 1/a) * math.Pow(math.Sin((1-a)*u)/w, (1-a)/a)
}
