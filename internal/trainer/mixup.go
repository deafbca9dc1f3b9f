package trainer

import (
	"math"

	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
)

// mixup draws each step's λ on the host.
type mixup struct {
	alpha  float64
	stream random.Stream
	shares network.Buffer // λ, for each row of a batch
	host   []float32
}

// newMixup returns nil for a run without mixup.
func newMixup(t *Trainer) (*mixup, error) {
	if t.Augment.Mixup == 0 {
		return nil, nil
	}
	shares, err := t.device.Floats(t.Batch)
	return &mixup{t.Augment.Mixup, t.stream("mixup"), shares, make([]float32, t.Batch)}, err
}

// prepare writes a step's λ to the device.
func (m *mixup) prepare(step int) {
	if m == nil {
		return
	}
	source := m.stream.At(uint64(step))
	share := float32(symmetricBeta(&source, m.alpha))
	for i := range m.host {
		m.host[i] = share
	}
	m.shares.Write(m.host)
}

// symmetricBeta draws from Beta(α, α), as ½ + T/(2√(T² + 2α)) for a T of Student's law with 2α degrees of
// freedom. Bailey's polar method (1994) gives T = √(2α(U^(−1/α) − 1))·cos 2πV from two uniform draws.
//
// The usual ratio of two gamma draws would need rejection, and is 0/0 for a small α.
func symmetricBeta(s *random.Source, alpha float64) float64 {
	radius := math.Sqrt(math.Expm1(-math.Log(s.Float64()) / alpha))
	t := radius * math.Cos(2*math.Pi*s.Float64()) // T/√(2α), which may be infinite
	return (1 + math.Sin(math.Atan(t))) / 2
}
